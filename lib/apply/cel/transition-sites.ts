import { remember } from "../../base/concurrency.ts";
import type { FieldPath } from "../../base/field-path.ts";
import { at, isList, isObject, type Json, own } from "../../base/json.ts";
import { fieldSchema, type Schema, type TransitionRule } from "../../kube/schema/schema.ts";
import { keyOf, pairByIdentity, unknownList } from "../difference/items.ts";
import { isUnknown } from "../difference/unknown.ts";

/** A field where a rule runs. If an ancestor of the field is unknown, `next` is that ancestor's unknown. */
export type RuleSite = {
  readonly rule: TransitionRule;
  readonly steps: FieldPath;
  readonly schema: Schema;
  readonly old: Json | undefined;
  readonly next: Json;
};

const ruled = new WeakMap<Schema, boolean>();

function hasRules(schema: Schema | undefined): schema is Schema {
  if (!schema) return false;
  const { transitions, fields = {}, values, items } = schema;
  return remember(
    ruled,
    schema,
    () => Boolean(transitions) || [...Object.values(fields), values, items].some(hasRules),
  );
}

/** A rule runs where both old and new have a value. With `optionalOldSelf`, the new value suffices. Null is no value. */
export function sitesIn(
  before: Json | undefined,
  after: Json | undefined,
  schema: Schema | undefined,
  steps: FieldPath = [],
): RuleSite[] {
  if (after === undefined || after === null || !hasRules(schema)) return [];
  const old = before ?? undefined;
  const next = (isList(after) ? unknownList(after, schema) : undefined) ?? after;
  const here = (schema.transitions ?? [])
    .filter((rule) => old !== undefined || rule.optional)
    .map((rule) => ({ rule, steps, schema, old, next }));

  const hasUnknown = isUnknown(next);
  if (schema.keys) {
    const oldItems = isList(old) ? old : [];
    const inItem = (item: Json | undefined, twin: Json | undefined) =>
      sitesIn(item, twin, schema.items, [...steps, { key: keyOf(item ?? twin, schema) }]);
    if (hasUnknown) return [...here, ...oldItems.flatMap((item) => inItem(item, next))];
    const items = isList(next) ? next : [];
    const pairings = pairByIdentity(oldItems, items, schema);
    return [
      ...here,
      ...pairings.flatMap(({ oldIndex = -1, newIndex = -1 }) => inItem(oldItems[oldIndex], items[newIndex])),
    ];
  }
  const names = hasUnknown ? { ...schema.fields, ...(isObject(old) && old) } : isObject(next) ? next : {};
  const below = Object.keys(names).flatMap((name) =>
    sitesIn(at(old, name), hasUnknown ? next : at(next, name), fieldSchema(schema, name), [...steps, name]),
  );
  return [...here, ...below];
}

const ESCAPES = { underscores: "__", dot: ".", dash: "-", slash: "/" };

/** The field that a rule means: `max__dash__size` is `max-size`, and a reserved word is `__namespace__`. */
export function unescapeField(name: string): string {
  return name.replace(/__([a-z]+)__/g, (_, word: string) => own(ESCAPES, word) ?? word);
}
