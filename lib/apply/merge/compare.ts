import { equal, type Json } from "../../base/json.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { type FieldSet, fieldSet, ITSELF, NOTHING, withItself } from "./field-set.ts";
import { groupParts, partsOf, schemaAt } from "./structure.ts";

/** `written` holds the added and the modified paths, which ownership treats alike. */
export type Changes = { readonly written: FieldSet; readonly removed: FieldSet };

const UNCHANGED: Changes = { written: NOTHING, removed: NOTHING };

export function compare(before: Json | undefined, after: Json | undefined, schema: Schema): Changes {
  if (before === after) return UNCHANGED;
  const oldParts = partsOf(before, schema);
  const newParts = partsOf(after, schema);
  const olds = groupParts(oldParts);
  const news = groupParts(newParts);
  const inside = [...new Set([...olds.keys(), ...news.keys()])].map((step) => ({
    step,
    ...compareGroups(olds.get(step) ?? [], news.get(step) ?? [], schemaAt(schema, step)),
  }));
  // Filling or emptying a container leaves the container itself as it was, even if it was null.
  const onlyChildrenCount =
    inside.length > 0 && (oldParts || before === null) && (newParts || after === null);
  const isWritten = after !== undefined && !onlyChildrenCount && !equal(before, after);
  return {
    written: fieldSet(
      isWritten,
      inside.map(({ step, written }) => [step, written]),
    ),
    removed: fieldSet(
      after === undefined,
      inside.map(({ step, removed }) => [step, removed]),
    ),
  };
}

/** Several items with one key count as one leaf, which always differs from a single item with that key. */
function compareGroups(olds: readonly Json[], news: readonly Json[], schema: Schema): Changes {
  if (olds.length > 1 && news.length > 1)
    return equal(olds, news) ? UNCHANGED : { written: ITSELF, removed: NOTHING };
  const { written, removed } = compare(
    olds.length > 1 ? undefined : olds[0],
    news.length > 1 ? undefined : news[0],
    schema,
  );
  return {
    written: news.length > 1 ? withItself(written) : written,
    removed: olds.length > 1 ? withItself(removed) : removed,
  };
}
