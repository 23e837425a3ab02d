// Evaluates the CEL rules that a CRD gains on an object of its kind.

import type { RuleSite } from "../../../apply/cel/transition-sites.ts";
import { formatPath, type IndexPath, type PointerPath, pathsOverlap } from "../../../base/field-path.ts";
import {
  at,
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  stringifyJson,
  textAt,
} from "../../../base/json.ts";
import { fromOpenApi } from "../../../kube/schema/openapi.ts";
import { rulesOf } from "../../objects/crds/summarise.ts";

/** The evaluator reads a time as a time only below a transition rule. */
const TIME_FORMAT = /"format":"(?:date|date-time|duration)"/;

/** `stored` has its defaults. A rule that cannot be evaluated, or that reads an unknown or an old value, is passed over. */
export async function failedRules(
  stored: JsonObject,
  before: JsonObject,
  after: JsonObject,
  unknownPaths: readonly PointerPath[],
): Promise<string[]> {
  const sites = [...newSites(stored, before, after, [])].filter(
    ({ steps }) => !unknownPaths.some((path) => pathsOverlap(path, steps.map(String))),
  );
  if (sites.length === 0) return [];
  const evaluate = (await import("../../../apply/cel/evaluate.ts")).createEvaluator();
  return sites
    .filter((site) => evaluate(site) === false)
    .map(
      ({ steps, rule }) =>
        `${formatPath(steps) || "it"} fails the rule ${rule.message ? `"${rule.message}"` : rule.rule}`,
    );
}

function* newSites(
  value: Json,
  before: JsonObject,
  after: JsonObject,
  steps: IndexPath,
): Generator<RuleSite> {
  if (value === null || equal(before, after)) return;
  const known = rulesOf(before);
  for (const [text, written] of rulesOf(after)) {
    if (known.has(text) || /\boldSelf\b/.test(text) || TIME_FORMAT.test(stringifyJson(after))) continue;
    const rule = { rule: textAt(written, "rule") ?? "", message: textAt(written, "message") };
    yield { rule, steps, schema: fromOpenApi(after), old: undefined, next: value };
  }
  if (isList(value))
    for (const [index, item] of value.entries())
      yield* newSites(item, objectAt(before, "items"), objectAt(after, "items"), [...steps, index]);
  if (isObject(value))
    for (const [name, field] of Object.entries(value))
      yield* newSites(field, fieldIn(before, name), fieldIn(after, name), [...steps, name]);
}

function fieldIn(node: JsonObject, name: string): JsonObject {
  return objectAt(at(node, "properties", name) ?? node.additionalProperties);
}
