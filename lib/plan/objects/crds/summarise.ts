// Reads two manifests of a CRD as schemas: what the new one breaks, and what it adds.

import type { DiffedObject } from "../../../apply/update/written.ts";
import {
  at,
  equal,
  groupBy,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  own,
  textAt,
  without,
} from "../../../base/json.ts";
import { isCrd, versionsOf } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { holdsAny, textsAt } from "../../../secrets/texts.ts";
import type { Change, Resource } from "../../model/resource.ts";
import type { Restatement, SchemaChange, SchemaSummary } from "../../model/schema-summary.ts";
import {
  compareKeyword,
  compareType,
  type KeywordChange,
  PRESERVES,
  RULES,
  restatementOf,
  TYPE_KEYWORDS,
} from "./keywords.ts";

type Steps = SchemaChange["steps"];
type Found = Omit<SchemaChange, "version" | "breaks"> & { readonly breaks?: boolean };
/** What changes no meaning is only counted. */
type Counted = "description" | "message" | { readonly restated: Omit<Restatement, "places"> };
type Difference = Found | Counted;

const DESCRIBING = ["description", "title", "example", "externalDocs"];
const STRUCTURAL = ["properties", "additionalProperties", "items", "required", RULES, ...TYPE_KEYWORDS];
/** The API server knows these fields of every object, whatever its schema says. */
const ENVELOPE = ["apiVersion", "kind", "metadata"];

export function versionsByName(crd: Manifest): Map<string, Json> {
  return new Map(versionsOf(crd).map((entry) => [textAt(entry, "name") ?? "", entry]));
}

export const isServed = (entry: Json | undefined) => at(entry, "served") === true;
export const schemaIn = (entry: Json | undefined) => objectAt(entry, "schema", "openAPIV3Schema");

/** Adds `schema` to a CRD whose versions change. */
export function withSchemaSummary(resource: Resource, old: DiffedObject, next: DiffedObject): Resource {
  const isOfVersions = ({ steps }: Change) => steps[0] === "spec" && steps[1] === "versions";
  if (!isCrd(old.manifest) || !isCrd(next.manifest) || !resource.changes.some(isOfVersions)) return resource;
  const summary = summariseSchema(old.manifest, next.manifest);
  const secrets = new Set(
    [old, next].flatMap(({ manifest, sensitive = [] }) => textsAt(manifest, sensitive)),
  );
  const changes = summary.changes.map((change): SchemaChange => {
    const { old: was, new: now, ...rest } = change;
    return holdsAny(was, secrets) || holdsAny(now, secrets) ? { ...rest, secret: true } : change;
  });
  return { ...resource, schema: { ...summary, changes } };
}

function summariseSchema(old: Manifest, next: Manifest): SchemaSummary {
  const [olds, nexts] = [versionsByName(old), versionsByName(next)];
  const changes: SchemaChange[] = [];
  let descriptions = 0;
  let messages = 0;
  const restatements: Omit<Restatement, "places">[] = [];
  for (const version of new Set([...olds.keys(), ...nexts.keys()])) {
    const [before, after] = [olds.get(version), nexts.get(version)];
    for (const difference of compareVersions(before, after)) {
      if (difference === "description") descriptions++;
      else if (difference === "message") messages++;
      else if ("restated" in difference) restatements.push(difference.restated);
      else {
        const { breaks, ...change } = difference;
        // Nobody could write through a version that was not served.
        changes.push({ ...change, version, ...(breaks && isServed(before) && { breaks }) });
      }
    }
  }
  const restated = [...groupBy(restatements, ({ type, keyword }) => `${type} ${keyword}`).values()].flatMap(
    (alike) => alike.slice(0, 1).map((first) => ({ ...first, places: alike.length })),
  );
  return {
    versions: [...nexts.keys()].filter((version) => olds.has(version)),
    changes,
    descriptions,
    ...(messages > 0 && { messages }),
    ...(restated.length > 0 && { restated }),
  };
}

function* compareVersions(before: Json | undefined, after: Json | undefined): Generator<Difference> {
  if (before === undefined) return yield { type: "add-version", steps: [] };
  if (after === undefined) return yield { type: "remove-version", steps: [], breaks: true };
  if (isServed(before) !== isServed(after))
    yield { type: isServed(after) ? "serve-version" : "unserve-version", steps: [], breaks: true };
  yield* compareNodes(schemaIn(before), schemaIn(after), []);
}

function* compareNodes(before: JsonObject, after: JsonObject, steps: Steps): Generator<Difference> {
  if (equal(before, after)) return;
  const ofKeyword = ({ keyword, old, new: next, breaks }: KeywordChange): Found => ({
    type: "keyword",
    steps: [...steps, keyword],
    breaks,
    ...(old !== undefined && { old }),
    ...(next !== undefined && { new: next }),
  });
  const retyped = compareType(before, after);
  if (retyped) yield ofKeyword(retyped);
  // With another type, all that is below the field differs too.
  if (retyped?.breaks && retyped.old !== undefined) return;

  for (const keyword of keysOf(before, after)) {
    if (STRUCTURAL.includes(keyword)) continue;
    const change = compareKeyword(keyword, before, after);
    if (change) yield DESCRIBING.includes(keyword) ? "description" : ofKeyword(change);
    const restated = !change && restatementOf(keyword, before, after);
    if (restated) yield { restated };
  }
  for (const change of compareRules(before, after))
    yield typeof change === "object" && "keyword" in change ? ofKeyword(change) : change;
  yield* compareRequired(before, after, steps);
  yield* compareFields(before, after, steps);
  if (isObject(before.items) && isObject(after.items))
    yield* compareNodes(before.items, after.items, [...steps.slice(0, -1), `${steps.at(-1) ?? ""}[]`]);
}

function keysOf(before: JsonObject, after: JsonObject): string[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
}

/** By each rule's expression, without the white space that only lays it out. */
export function rulesOf(node: JsonObject): Map<string, Json> {
  return new Map(
    listAt(node, RULES).map((rule) => [(textAt(rule, "rule") ?? "").trim().replace(/\s+/g, " "), rule]),
  );
}

function* compareRules(before: JsonObject, after: JsonObject): Generator<KeywordChange | Counted> {
  const [olds, nexts] = [rulesOf(before), rulesOf(after)];
  // The text is given as it is written, so that a secret in it is still found.
  const written = (rule: Json) => textAt(rule, "rule") ?? "";
  const reportOf = (rule: Json) => without(objectAt(rule), ["rule", "optionalOldSelf"]);
  for (const [text, rule] of nexts) {
    const old = olds.get(text);
    if (
      old === undefined ||
      !equal(at(old, "optionalOldSelf") ?? false, at(rule, "optionalOldSelf") ?? false)
    )
      yield { keyword: RULES, new: written(rule), breaks: true };
    else if (!equal(reportOf(old), reportOf(rule))) yield "message";
    else if (!equal(old, rule)) yield { restated: { type: "change", keyword: RULES } };
  }
  for (const [text, rule] of olds)
    if (!nexts.has(text)) yield { keyword: RULES, old: written(rule), breaks: false };
}

function* compareRequired(before: JsonObject, after: JsonObject, steps: Steps): Generator<Found> {
  const requiredIn = (node: JsonObject) =>
    listAt(node, "required").filter((name) => typeof name === "string");
  const [olds, nexts] = [requiredIn(before), requiredIn(after)];
  // The server fills in a default before it validates.
  const mustBeWritten = (node: JsonObject, name: string) =>
    requiredIn(node).includes(name) &&
    at(node, "properties", name, "default") === undefined &&
    !(steps.length === 0 && ENVELOPE.includes(name));
  for (const name of new Set(nexts)) {
    const breaks = mustBeWritten(after, name) && !mustBeWritten(before, name);
    if (breaks || !olds.includes(name)) yield { type: "require-field", steps: [...steps, name], breaks };
  }
  for (const name of new Set(olds)) {
    const isRemoved =
      at(before, "properties", name) !== undefined && at(after, "properties", name) === undefined;
    if (!nexts.includes(name) && !isRemoved) yield { type: "unrequire-field", steps: [...steps, name] };
  }
}

/** The schema of the keys that `properties` does not name. */
function othersIn({ additionalProperties: others }: JsonObject): JsonObject | undefined {
  return isObject(others) ? others : others === true ? {} : undefined;
}

function* compareFields(before: JsonObject, after: JsonObject, steps: Steps): Generator<Difference> {
  const [olds, nexts] = [objectAt(before, "properties"), objectAt(after, "properties")];
  const [oldOthers, newOthers] = [othersIn(before), othersIn(after)];

  function* compareField(name: string, old: Json | undefined, next: Json | undefined): Generator<Difference> {
    const below = [...steps, name];
    const isKnownAnyway = steps.length === 0 && ENVELOPE.includes(name);
    if (old !== undefined && next !== undefined) yield* compareNodes(objectAt(old), objectAt(next), below);
    else if (isKnownAnyway) return;
    else if (next !== undefined)
      yield { type: before[PRESERVES] === true ? "define-field" : "add-field", steps: below };
    else if (old !== undefined)
      yield { type: "remove-field", steps: below, breaks: after[PRESERVES] !== true };
  }

  for (const name of keysOf(olds, nexts))
    yield* compareField(name, own(olds, name) ?? oldOthers, own(nexts, name) ?? newOthers);
  yield* compareField("*", oldOthers, newOthers);
}
