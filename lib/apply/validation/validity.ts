// Decides whether the API server refuses a manifest, or only may. docs/refusals.md gives the reasons.

import { Failure } from "../../base/failure.ts";
import { formatPath, type PointerPath } from "../../base/field-path.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Kind } from "../../kube/catalog.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import { unknown } from "../difference/unknown.ts";
import { INPUTS_ANNOTATION, replaceAt } from "../difference/unknown-fields.ts";
import type { FieldProblem } from "../merge/check.ts";
import type { WriteMethod } from "../write-options.ts";
import { faultsIn } from "./rules/faults.ts";
import { type Fault, REQUIRED } from "./rules/field.ts";
import { schemaProblemsIn } from "./schema-problems.ts";

/** What is known of the object that a write meets. */
export type Existing = {
  /** The manifest that was applied before. */
  readonly old?: Manifest;
  /** Null if the cluster has no such object, and undefined if it was not read. */
  readonly live?: JsonObject | null;
};

type Finding = { readonly message: string; readonly isCertain: boolean };

const MAX_FINDINGS = 5;

/** These problems are only warnings: a newer server may know the field, and a webhook may fill in a required field. */
const DOUBTFUL = ["is not in the schema", REQUIRED];

/** Throws `invalid-object` if every server would refuse the manifest. Returns warnings if only some servers would. */
export function checkValidity(
  manifest: Manifest,
  kind: Kind,
  unknownPaths: readonly PointerPath[] = [],
  method: WriteMethod = "server-side",
  existing: Existing = {},
): string[] {
  const { unserved } = kind;
  const ofType = unserved
    ? refuseIfCertain([{ message: unserved.cause, isCertain: unserved.isCertain }])
    : [];
  const ofSchema = schemaProblemsIn(manifest, kind, unknownPaths, method);
  // A value of the wrong type ends the check here: the rules would take it for an absent one, and add false causes.
  const doubts = refuseIfCertain(ofSchema.map(toFinding));
  return [
    ...ofType,
    ...doubts,
    ...refuseIfCertain(findingsOfRules(manifest, kind, unknownPaths, method, existing), doubts),
  ].map((doubt) => `${doubt}, so the API server may refuse the object`);
}

/** Throws `invalid-object` if the API server could not even decode the manifest. */
export function checkDecodable(manifest: Manifest, kind: Kind, unknownPaths: readonly PointerPath[]): void {
  refuseIfCertain(schemaProblemsIn(manifest, kind, unknownPaths, "server-side").map(toFinding));
}

/** Returns the doubts. A refusal ends with the `hints`, since a misspelt field is often why another is missing. */
function refuseIfCertain(findings: readonly Finding[], hints: readonly string[] = []): string[] {
  const messages = (some: readonly Finding[]) => some.slice(0, MAX_FINDINGS).map(({ message }) => message);
  const certain = findings.filter(({ isCertain }) => isCertain);
  if (certain.length > 0)
    throw new Failure("invalid-input", [...messages(certain), ...hints].join("; "), {
      code: "invalid-object",
    });
  return messages(findings);
}

export function describeProblem({ path, cause }: FieldProblem): string {
  return `${formatPath(path)} ${cause}`;
}

function toFinding(problem: FieldProblem): Finding {
  return { message: describeProblem(problem), isCertain: !DOUBTFUL.includes(problem.cause) };
}

function findingsOfRules(
  manifest: Manifest,
  kind: Kind,
  unknownPaths: readonly PointerPath[],
  method: WriteMethod,
  { old, live }: Existing,
): Finding[] {
  const faultsOf = (written: Manifest, before?: JsonObject) =>
    faultsIn(
      unknownPaths.reduce((rest, path) => replaceAt(rest, path, unknown("it is filled in")), written),
      kind,
      before,
    );
  const applied = live === null ? undefined : old;
  const before = live ?? applied;
  const faults = faultsOf(manifest, before);
  if (faults.length === 0) return [];

  // A fault that the applied manifest has too is one that a webhook mends, or that the server lets an old object keep.
  const earlier = applied?.apiVersion === manifest.apiVersion ? faultsOf(applied) : [];
  const tolerated = new Set(earlier.map(describeProblem));
  // A manifest may hold only a few fields of an object that something else made.
  const mayExist =
    live !== null && (!!live || method === "server-side" || manifest.metadata.namespace === "kube-system");
  const isPartial =
    method !== "replace" && (applied ? earlier.some(isEssential) : mayExist && faults.some(isEssential));
  const isFolded = method === "client-side" && !!before;

  // A plan leaves out the items that an unchanged data input appends to a list, which may be volumes.
  const mayGainVolumes = annotation(applied, INPUTS_ANNOTATION) !== undefined;

  function isCertain(fault: Fault): boolean {
    if (fault.type === "doubtful" || tolerated.has(describeProblem(fault))) return false;
    if (fault.type === "missing")
      return !isPartial && !(mayGainVolumes && fault.path.includes("volumeMounts"));
    return fault.type === "invalid" || !isFolded;
  }
  return faults.map((fault) => ({ message: describeProblem(fault), isCertain: isCertain(fault) }));
}

/** Whether it lacks a part that a whole manifest would hardly forget, such as its selector, ports or image. */
function isEssential({ path, type }: Fault): boolean {
  return type === "missing" && (path.length <= 2 || ["containers", "image"].includes(`${path.at(-1)}`));
}
