import type { Json } from "../../base/json.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { childOf, difference, type FieldSet, intersection, isEmpty, union } from "./field-set.ts";
import { assemble, partsOf, schemaAt, toFieldSet, widen } from "./structure.ts";

type Owners = {
  /** What the applier owned after its last apply. */
  readonly previous: FieldSet;
  /** What any manager owns now, the applier included. */
  readonly current: FieldSet;
};

/**
 * Deletes the fields that the applier gave up and no other manager owns. As on the server, a value counts as present
 * only if applying it would own something. So an empty granular list that the schema names is never deleted on its own,
 * and does not keep its parent from being deleted.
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
