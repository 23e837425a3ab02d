// A CRD whose new schema breaks gives one finding: an error if Git holds an object that it harms, and else a warning.

import { textAt } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { objectKey } from "../../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../../kube/manifest.ts";
import type { SchemaChange, SchemaSummary } from "../../model/schema-summary.ts";
import { describeStatement, isUncertain, statementsOf } from "../../objects/crds/describe.ts";
import type { Check, ClusterChange, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { compileHarm } from "./harm.ts";

type Harmed = { readonly object: ClusterObject; readonly harms: readonly string[] };
type Verdict = Pick<Risk, "severity" | "message" | "remedy">;

const MAX_NAMED = 3;

export const checkCrdChanges: Check = async (cluster) => {
  const risks: Risk[] = [];
  for (const cause of cluster.changes) {
    const verdict = await verdictOn(cause, cluster);
    if (verdict) risks.push({ code: "crd-breaking-change", cause, ...verdict });
  }
  return risks;
};

async function verdictOn(
  { resource: { schema }, old, next }: ObjectChange,
  cluster: ClusterChange,
): Promise<Verdict | undefined> {
  const mayHarm = ({ breaks, type }: SchemaChange) => breaks || type === "define-field";
  if (!old || !next || !schema?.changes.some(mayHarm)) return undefined;
  const harmed = await findHarmed(old.manifest, next.manifest, cluster);
  return errorOn(harmed) ?? warningOn(schema);
}

async function findHarmed(old: Manifest, next: Manifest, cluster: ClusterChange): Promise<Harmed[]> {
  const kind = `${textAt(next, "spec", "group")}/${textAt(next, "spec", "names", "kind")}`;
  const { before, after } = await cluster.read({ kinds: [kind] });
  const earlier = new Map(before.map(({ manifest }) => [objectKey(manifest), manifest]));
  const harmTo = compileHarm(old, next);
  const harmed: Harmed[] = [];
  for (const object of after) {
    const harms = await harmTo(object, earlier.get(objectKey(object.manifest)));
    if (harms.length > 0) harmed.push({ object, harms });
  }
  return harmed;
}

function errorOn([first, ...others]: readonly Harmed[]): Verdict | undefined {
  if (!first) return undefined;
  const { manifest, file } = first.object;
  const names = [...new Set(others.map(({ object }) => describeManifest(object.manifest)))];
  const rest = names.length > 0 ? `; it also breaks ${someOf(names, MAX_NAMED)}` : "";
  return {
    severity: "error",
    message: `breaks ${describeManifest(manifest)}${file ? ` in ${file}` : ""}, where ${someOf(first.harms, MAX_NAMED)}${rest}`,
    remedy: `Bring ${names.length > 0 ? "those objects" : "that object"} in line with the new schema in this change or an earlier one, or keep the old schema.`,
  };
}

/** Only a controller writes `status`, and it comes with its CRD. */
function warningOn(schema: SchemaSummary): Verdict | undefined {
  const changes = schema.changes.filter(({ breaks, steps }) => breaks && steps[0] !== "status");
  const statements = statementsOf({ ...schema, changes }, 1);
  const certain = statements.filter(({ change }) => !isUncertain(change));
  const [first] = [...certain, ...statements];
  if (!first) return undefined;
  const lead =
    certain.length > 1 ? `has ${certain.length} breaking changes: for one, it` : "has a breaking change: it";
  const said = describeStatement(first);
  return {
    severity: "warning",
    message: certain.length > 0 ? `${lead} ${said}` : `${said}, and so may refuse values that it accepted`,
    remedy:
      "Check the objects of this kind that are made outside Git, and the programs that write them, against the new schema.",
  };
}
