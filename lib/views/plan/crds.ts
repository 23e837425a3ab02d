// A CRD is shown by what its schema breaks and adds, in place of the lines of that schema.

import {
  at,
  groupBy,
  isList,
  isObject,
  type Json,
  listAt,
  stringifyJson,
  textAt,
  without,
} from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import type { Change, Resource } from "../../plan/model/resource.ts";
import {
  keywordOf,
  type Restatement,
  type SchemaChange,
  type SchemaSummary,
} from "../../plan/model/schema-summary.ts";
import {
  describeStatement,
  isSwitch,
  isUncertain,
  meaningOf,
  type Statement,
  statementsOf,
} from "../../plan/objects/crds/describe.ts";
import { defaultOf, missingFrom } from "../../plan/objects/crds/keywords.ts";
import { counted } from "../common/text.ts";
import type { Detail } from "./detail.ts";

/** `changes` are those that are still shown as they are. */
type Summarised = { readonly changes: readonly Change[]; readonly details: readonly Detail[] };

const REWRITTEN: Detail = { tone: "quiet", label: "rewrites its schema, with the same meaning" };

/** Any other resource is passed on. */
export function summariseCrd({ apiVersion, kind, action, changes, schema }: Resource): Summarised {
  if (schema) {
    const [outside, details] = [
      changes.flatMap((change) => outsideSchema(change, schema)),
      detailsOf(schema),
    ];
    const isUnexplained = details.length === 0 && outside.length < changes.length;
    return { changes: outside, details: isUnexplained ? [REWRITTEN] : details };
  }
  const isNewCrd =
    action === "create" && kind === "CustomResourceDefinition" && apiVersion === "apiextensions.k8s.io/v1";
  const spec = isNewCrd ? changes.find(({ path }) => path === "spec")?.new : undefined;
  return spec
    ? { changes: [], details: [{ tone: "add", label: describeDefinition(spec) }] }
    : { changes, details: [] };
}

function describeDefinition(spec: Json): string {
  const served = listAt(spec, "versions").filter((version) => at(version, "served") === true);
  const versions = served.map((version) => textAt(version, "name")).join(", ") || "no version";
  const scope = at(spec, "scope") === "Cluster" ? "cluster-scoped" : "namespaced";
  const webhook = at(spec, "conversion", "strategy") === "Webhook" ? ", with a conversion webhook" : "";
  return `defines the ${scope} kind ${textAt(spec, "names", "kind") ?? "(unnamed)"} in ${versions}${webhook}`;
}

/** What the summary does not say of a change. The server's refusal of a change is always shown. */
function outsideSchema(change: Change, { versions }: SchemaSummary): Change[] {
  const [top, list, index, field] = change.steps;
  if (top !== "spec" || list !== "versions") return [change];
  if (field !== undefined)
    return (field === "schema" || field === "served") && !change.forces ? [] : [change];
  const name = textAt(change.old ?? change.new, "name");
  const isSaid = index !== undefined && !change.forces && name !== undefined && !versions.includes(name);
  if (isSaid) return [];
  return [{ ...change, old: withoutSchemas(change.old), new: withoutSchemas(change.new) }];
}

function withoutSchemas(versions: Json | undefined): Json | undefined {
  if (isList(versions)) return versions.map((version) => withoutSchemas(version) ?? null);
  return isObject(versions) ? without(versions, ["schema"]) : versions;
}

const ADDING: readonly SchemaChange["type"][] = ["add-version", "serve-version", "add-field", "define-field"];

function detailsOf(summary: SchemaSummary): Detail[] {
  const { changes, descriptions, messages = 0, restated = [] } = summary;
  const statements = (isWanted: (change: SchemaChange) => boolean, maxPlaces: number) =>
    statementsOf({ ...summary, changes: changes.filter(isWanted) }, maxPlaces);
  const details = [
    ...statements(({ breaks }) => !!breaks, 3),
    ...withMinorJoined(statements(({ breaks }) => !breaks, 2)),
  ].map(detailOf);
  if (descriptions > 0)
    details.push({ tone: "quiet", label: `changes ${counted(descriptions, "description")}` });
  if (messages > 0)
    details.push({ tone: "quiet", label: `changes the message of ${counted(messages, "rule")}` });
  if (restated.length > 0)
    details.push({ tone: "quiet", label: restated.map(describeRestatement).join("; ") });
  return details;
}

function describeRestatement({ type, keyword, places }: Restatement): string {
  const where = `in ${counted(places, "place")}`;
  if (type === "change") return `rewrites ${keyword} with the same meaning ${where}`;
  const verb = type === "add" ? "spells out" : "leaves out";
  return `${verb} the default ${keyword}: ${stringifyJson(defaultOf(keyword))} ${where}`;
}

/** A harmless keyword that many fields get alike, as from a newer generator, takes one line. A default is no such keyword. */
function withMinorJoined(statements: readonly Statement[]): Statement[] {
  const isMinor = ({ change }: Statement) => change.type === "keyword" && keywordOf(change) !== "default";
  const groups = groupBy(statements, (statement) =>
    isMinor(statement) ? meaningOf(statement.change) : statement,
  );
  return [...groups.values()].flatMap(([first, ...others]) =>
    first
      ? {
          ...first,
          subject: someOf(
            [first, ...others].map(({ subject }) => subject),
            3,
          ),
        }
      : [],
  );
}

function detailOf(statement: Statement): Detail {
  const { type, breaks, secret, old, new: next } = statement.change;
  const keyword = keywordOf(statement.change);
  const tone = breaks ? "warning" : ADDING.includes(type) ? "add" : "plain";
  const lead = isUncertain(statement.change) ? "may break: " : "breaking: ";
  const label = `${breaks ? lead : ""}${describeStatement(statement)}`;
  if (secret) return { tone, label, instead: "(secret)" };
  if (isSwitch(statement.change)) return { tone, label };
  if (keyword === "enum" && isList(old) && isList(next))
    return { tone, label, instead: describeEnum(old, next) };
  const [was, now] = [old, next].map((value) => (value === undefined ? undefined : stringifyJson(value)));
  return { tone, label, old: was, new: now };
}

function describeEnum(old: readonly Json[], next: readonly Json[]): string {
  const parts = { without: missingFrom(next, old), with: missingFrom(old, next) };
  return Object.entries(parts)
    .flatMap(([word, values]) => (values.length > 0 ? `${word} ${values.map(stringifyJson).join(", ")}` : []))
    .join("; ");
}
