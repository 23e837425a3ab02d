import type { Json, JsonObject } from "../../base/json.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { childOf, type FieldSet, type FieldsV1Path, fromPaths, isEmpty } from "./field-set.ts";
import type { ManagedFieldsEntry } from "./managers.ts";
import { adaptToSchema, type Part, partsOf, schemaAt, toFieldSet } from "./structure.ts";

/** What a new schema does to the ownership of one list or map. `managers` is empty if no entries were given. */
export type SchemaChange = { readonly path: FieldsV1Path; readonly managers: readonly string[] } & (
  | {
      /** `managers` owned these steps below `path`, and will not until they apply them again. */
      readonly kind: "granular" | "rekeyed";
      readonly stranded: readonly string[];
    }
  | {
      /** `managers` owned parts, and now share the whole. An open object (`atomic-open`) has no owner at all. */
      readonly kind: "atomic" | "atomic-open";
      /** The managers that owned the container, but nothing in it. */
      readonly containerOnly: readonly string[];
    }
);

type SchemaComparison = {
  /** The schema that ownership was recorded under. */
  readonly before: Schema;
  readonly after: Schema;
  /** The live object, or the config that was applied under `before`. */
  readonly object: JsonObject;
  /** If empty, one unnamed manager is assumed to have applied `object`, and other managers may exist. */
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
 * Explains what a schema change does to ownership. It changes no prediction.
 * A childless path in `managedFields` means either "the whole value" or "the container only". The server decides by the
 * current schema, but only the earlier schema tells which was meant.
 */
export function schemaChanges({ object, entries = [], ...schemas }: SchemaComparison): SchemaChange[] {
  const before = resolveSchema(schemas.before);
  const after = resolveSchema(schemas.after);
  const owners = entries.length > 0 ? entries : [{ fields: toFieldSet(object, before) }];
  return changesIn(object, { path: [], before, after, owners });
}

function changesIn(value: Json, place: Place): SchemaChange[] {
  const oldParts = partsOf(value, place.before);
  const newParts = partsOf(value, place.after);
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
  // A part that has an owner was written after the change, perhaps into a container that was applied empty.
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
