// The JSON merge patch that `kubectl apply` makes for a custom resource. It knows no schema, so it replaces every list.

import { equal, isObject, type Json, type JsonObject, own, withoutNulls } from "../../base/json.ts";
import { withDeletions } from "../../base/merge-patch.ts";
import type { ThreeSides } from "./make-patch.ts";

export function makeMergePatch({ lastApplied, manifest, live }: ThreeSides): JsonObject {
  return withDeletions(changes(live, manifest), removals(lastApplied, manifest));
}

/** A null removes a field once, when it is new in the manifest. A value that somebody sets there later stays. */
function removals(earlier: JsonObject, wanted: JsonObject): JsonObject {
  return fieldsOf({ ...earlier, ...wanted }, (name) => {
    const had = own(earlier, name);
    const value = own(wanted, name);
    if (!isObject(value)) return (value ?? null) === null && value !== had ? null : undefined;
    return unlessEmpty(removals(isObject(had) ? had : {}, value));
  });
}

function changes(live: JsonObject, wanted: JsonObject): JsonObject {
  return fieldsOf(wanted, (name) => {
    const had = own(live, name);
    const value = own(wanted, name) ?? null;
    if (value === null || equal(had, value)) return undefined;
    if (!isObject(value)) return withoutNulls(value);
    if (isObject(had)) return unlessEmpty(changes(had, value));
    return equal(value, {}) ? value : unlessEmpty(changes({}, value));
  });
}

function fieldsOf(object: JsonObject, patchOf: (name: string) => Json | undefined): JsonObject {
  return Object.fromEntries(
    Object.keys(object).flatMap((name): [string, Json][] => {
      const patch = patchOf(name);
      return patch === undefined ? [] : [[name, patch]];
    }),
  );
}

function unlessEmpty(patch: JsonObject): JsonObject | undefined {
  return equal(patch, {}) ? undefined : patch;
}
