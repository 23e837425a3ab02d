import { decodeStep } from "../../apply/merge/field-set.ts";
import type { DigestKey } from "../../base/digest.ts";
import { type PathStep, type PointerPath, parsePath } from "../../base/field-path.ts";
import {
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  objectAt,
  own,
  without,
} from "../../base/json.ts";
import { type Consumer, type Input, readsSource } from "../../dataflow/input.ts";
import { STALENESS_PATHS } from "../../dataflow/readiness.ts";
import type { Resolution } from "../../dataflow/resolve.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { resolveSchema } from "../../kube/schema/builtin-types.ts";
import { fieldSchema, type Schema } from "../../kube/schema/schema.ts";
import { isMask, isSecret, maskData } from "../../secrets/secret.ts";
import type { Fill } from "./claim.ts";
import { storedItemStep } from "./declare.ts";

// What data dependencies add to claims. Nothing here touches a value that was read from a Secret.

/** The inputs that can be resolved from stored watched fields. Only a sync resolves the secret inputs. */
export function storableInputs({ manifest, inputs = [] }: Consumer): Input[] {
  const open = inputs.filter(({ secret }) => !secret);
  // Gates are dropped if the consumer may hold a secret, since checking them would store its own fields.
  return open.length === inputs.length && !isSecret(manifest)
    ? open
    : open.map(({ gates, ...input }) => input);
}

/** By `objectKey`: the fields that these consumers read in each object. */
export function watchedPaths(consumers: readonly Consumer[]): Map<string, string[]> {
  const watched = new Map<string, string[]>();
  const watch = (
    key: string,
    conditions: Input["conditions"],
    more: readonly (string | undefined)[] = [],
  ) => {
    const paths = [...conditions.flatMap(({ fieldPath, valueFrom }) => [fieldPath, valueFrom]), ...more];
    watched.set(
      key,
      [...new Set([...(watched.get(key) ?? []), ...paths.flatMap((path) => path ?? [])])].sort(),
    );
  };
  for (const consumer of consumers) {
    for (const input of storableInputs(consumer)) {
      if (readsSource(input))
        watch(objectKey(input.from), input.conditions, [input.fieldPath, ...STALENESS_PATHS]);
      if (input.gates) watch(objectKey(consumer.manifest), input.gates);
    }
  }
  return watched;
}

/** Where these inputs write in the object as the server stores it. */
export function targetsOf(manifest: Manifest, inputs: readonly Input[]): string[] {
  const paths = inputs.flatMap(({ toFieldPaths }) => toFieldPaths);
  return isSecret(manifest) ? paths.map((path) => path.replace(/^stringData\b/, "data")) : paths;
}

export function asPointerPath(target: string): PointerPath {
  return parsePath(target).map(String);
}

/** The manifest with its inputs filled in, which the guard treats as Git's, and the writes that fill them in. */
export function filledIn(
  manifest: Manifest,
  { manifest: filled }: Resolution,
  schema: Schema,
  key: DigestKey,
): { manifest: Manifest; fills: Fill[] } {
  if (!isSecret(manifest)) return { manifest: filled, fills: fillsBetween(manifest, filled, schema, []) };
  // A review has `stringData` folded into `data`, and a claim has masks there.

  const encoded = mapValues(objectAt(filled, "stringData"), (text) =>
    Buffer.from(`${text}`).toString("base64"),
  );
  const data = { ...objectAt(filled, "data"), ...encoded };
  const added = Object.fromEntries(Object.entries(data).filter(([, value]) => !isMask(`${value}`)));
  const folded = { ...without(filled, ["stringData"]), data } as JsonObject as Manifest;
  return {
    manifest: { ...folded, data: { ...data, ...maskData(added, manifest.metadata, key) } },
    fills: fillsBetween(manifest, folded, schema, []),
  };
}

/** The smallest writes that turn `old` into `next`, so that others' fields survive. Keyed list items go by key. */
function fillsBetween(
  old: Json | undefined,
  next: Json,
  reference: Schema | undefined,
  path: PathStep[],
): Fill[] {
  if (equal(old, next)) return [];
  const schema = resolveSchema(reference);
  const map = old ?? {};
  const list = old ?? [];
  if (isObject(map) && isObject(next) && Object.keys(map).every((name) => Object.hasOwn(next, name))) {
    const fills = Object.entries(next).flatMap(([name, value]) =>
      fillsBetween(own(map, name), value, fieldSchema(schema, name), [...path, name]),
    );
    if (fills.length > 0 && (old !== undefined || !schema.atomic)) return fills;
  }
  if (isList(list) && isList(next) && next.length > 0) {
    const steps = next.map((item) => storedItemStep(item, schema));
    const isKeyed =
      new Set([undefined, ...steps]).size > steps.length &&
      list.every((item, index) => storedItemStep(item, schema) === steps[index]);
    if (isKeyed || list.length === next.length) {
      return next.flatMap((value, index) => {
        const itemPath = [...path, isKeyed ? decodeStep(steps[index] ?? "") : index];
        return index < list.length
          ? fillsBetween(list[index], value, schema.items, itemPath)
          : { path: itemPath, value };
      });
    }
  }
  return [{ path, value: next, ...(old !== undefined && old !== null && { placeholder: old }) }];
}
