import type { Json } from "../../base/json.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { childOf, difference, type FieldSet, intersection, isEmpty, union } from "./field-set.ts";
import { assemble, partsOf, schemaAt } from "./structure.ts";
import { toFieldSet, widen } from "./to-field-set.ts";

type Owners = {
  /** What the applier claimed last time. */
  readonly previous: FieldSet;
  /** What anybody claims now, the applier included. */
  readonly current: FieldSet;
};

/**
 * Deletes what an applier gave up and nobody holds. Whether something is still there is judged by what it would
 * claim, as on the server: so a declared granular `[]` is never deleted alone, and keeps no parent alive.
 */
export function prune(value: Json, { previous, current }: Owners, schema: Schema): Json {
  if (isEmpty(previous)) return value;
  const leftWithout = (paths: FieldSet) => widen(toFieldSet(remove(value, paths, schema), schema), schema);
  const present = widen(toFieldSet(value, schema), schema);
  const givenUp = widen(previous, schema);
  const wanted = union(leftWithout(givenUp), widen(current, schema));
  const lost = difference(present, leftWithout(difference(present, wanted)));
  return remove(value, intersection(lost, givenUp), schema);
}

/** A container that is left with no children becomes null. */
function remove(value: Json, paths: FieldSet, schema: Schema): Json {
  if (paths.children.size === 0 || typeof value !== "object") return value;
  const kept = (partsOf(value, schema) ?? []).flatMap(({ step, value: part }) => {
    const below = childOf(paths, step);
    return below.member ? [] : [{ step, value: remove(part, below, schemaAt(schema, step)) }];
  });
  return kept.length > 0 ? assemble(kept, schema) : null;
}
