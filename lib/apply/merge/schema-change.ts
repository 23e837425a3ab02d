import type { Json, JsonObject } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { childOf, type FieldSet, type FieldsV1Path, fromPaths, isEmpty } from "./field-set.ts";
import type { ManagedFieldsEntry } from "./managers.ts";
import { type Part, partsOf, schemaAt } from "./structure.ts";
import { adaptToSchema, toFieldSet } from "./to-field-set.ts";

/** What a new schema does to the ownership of one list or map. `managers` is empty if no entries were given. */
export type SchemaChange = { readonly path: FieldsV1Path; readonly managers: readonly string[] } & (
  | {
      /** `managers` owned these steps below `path`, and will not until they apply them again. */
      readonly kind: "granular" | "rekeyed";
      readonly stranded: readonly string[];
    }
  | {
      /** `managers` owned parts. They now share the whole, unless it is open: then nobody owns it. */
      readonly kind: "atomic" | "atomic-open";
      /** They claimed the container, and nothing that is in it. */
      readonly containerOnly: readonly string[];
    }
);

type SchemaComparison = {
  /** The schema that ownership was recorded under. */
  readonly before: Schema;
  readonly after: Schema;
  /** The live object, or the config that was applied under `before`. */
  readonly object: JsonObject;
  /** Without any, one unnamed manager is taken to have applied `object`, and there may be others. */
  readonly entries?: readonly ManagedFieldsEntry[];
};

type Owner = { readonly manager?: string; readonly fields: FieldSet };
type Place = {
  readonly path: FieldsV1Path;
  readonly before: Schema;
  readonly after: Schema;
  readonly owners: readonly Owner[];
};

const ANY_PART = fromPaths([["f:part"]]);

/**
 * The server reads a childless path as "all of it" or as "the container only" by today's schema alone.
 * Knowing the earlier schema tells which was meant. This only explains: it changes no prediction.
 */
export function schemaChanges({ object, entries = [], ...schemas }: SchemaComparison): SchemaChange[] {
  const [before, after] = [resolveSchema(schemas.before), resolveSchema(schemas.after)];
  const owners = entries.length > 0 ? entries : [{ fields: toFieldSet(object, before) }];
  return changesIn(object, { path: [], before, after, owners });
}

function changesIn(value: Json, place: Place): SchemaChange[] {
  const [oldParts, newParts] = [partsOf(value, place.before), partsOf(value, place.after)];
  if (!oldParts) return newParts ? becameGranular(newParts, place) : [];
  if (!newParts) return becameAtomic(place);

  const steps = oldParts.map(({ step, value }, index) => ({
    step,
    value,
    now: newParts[index]?.step ?? step,
  }));
  const inside = steps
    .filter(({ step, now }) => step === now)
    .flatMap(({ step, value }) =>
      changesIn(value, {
        path: [...place.path, step],
        before: schemaAt(place.before, step),
        after: schemaAt(place.after, step),
        owners: place.owners.map(({ manager, fields }) => ({ manager, fields: childOf(fields, step) })),
      }),
    );
  return [...rekeyed(steps, place), ...inside];
}

function becameGranular(parts: readonly Part[], { path, owners }: Place): SchemaChange[] {
  const former = owners.filter(holdsNoPart);
  // What somebody owns now was written since, perhaps into a container that was claimed empty.
  const stranded = parts
    .map(({ step }) => step)
    .filter((step) => !owners.some((owner) => holds(owner, step)));
  return former.length > 0 && stranded.length > 0
    ? [{ kind: "granular", path, managers: namesOf(former), stranded }]
    : [];
}

function becameAtomic({ path, after, owners }: Place): SchemaChange[] {
  const ofParts = owners.filter(({ fields }) => fields.children.size > 0);
  const ofContainer = owners.filter(holdsNoPart);
  const areKnown = owners.every(({ manager }) => manager !== undefined);
  // A sole owner loses nothing.
  if (areKnown && (ofParts.length === 0 || ofParts.length + ofContainer.length < 2)) return [];
  const kind = adaptToSchema(ANY_PART, after).member ? "atomic" : "atomic-open";
  return [{ kind, path, managers: namesOf(ofParts), containerOnly: namesOf(ofContainer) }];
}

function rekeyed(items: readonly { step: string; now: string }[], { path, owners }: Place): SchemaChange[] {
  const lost = items.filter(
    ({ step, now }) =>
      owners.some((owner) => holds(owner, step)) && !owners.some((owner) => holds(owner, now)),
  );
  if (lost.length === 0) return [];
  const managers = namesOf(owners.filter((owner) => lost.some(({ step }) => holds(owner, step))));
  return [{ kind: "rekeyed", path, managers, stranded: lost.map(({ step }) => step) }];
}

function holds({ fields }: Owner, step: string): boolean {
  return !isEmpty(childOf(fields, step));
}

function holdsNoPart({ fields }: Owner): boolean {
  return fields.member && fields.children.size === 0;
}

function namesOf(owners: readonly Owner[]): string[] {
  return [...new Set(owners.flatMap(({ manager }) => manager ?? []))].sort();
}
