// The ConfigMaps and Secrets whose values a change alters.

import { at, equal, isObject, type JsonObject, objectAt, own } from "../../../base/json.ts";
import { failsSync } from "../../model/resource.ts";
import type { ClusterObject, ObjectChange } from "../cluster/cluster-change.ts";
import { isLeftBehind } from "../cluster/select.ts";
import { provisionsOf } from "../references/providers.ts";
import { ANY_NAMESPACE, targetKey } from "../references/reference.ts";
import type { Config } from "./reloader.ts";

export type ChangedConfig = Config & {
  readonly namespace: string;
  readonly keys: readonly string[];
  /** It is created or deleted. A running pod has done without it only if its reference is optional. */
  readonly comesOrGoes: boolean;
};

const DATA_FIELDS = ["data", "binaryData", "stringData"];

/** Those that are made from another object count too, as a SealedSecret's Secret does. */
export function changedConfigsOf(change: ObjectChange): ChangedConfig[] {
  const { resource, old, next } = change;
  const object = next ?? old;
  if (!object || failsSync(resource) || isLeftBehind(change) || resource.hook) return [];
  const before = new Map(configsOf(old).map((config) => [targetKey(config), config.contents]));
  return configsOf(object).flatMap(({ kind, namespace = "", name, contents = {}, isMade }) => {
    const earlier = before.get(targetKey({ kind, namespace, name }));
    const comesOrGoes = !earlier || !next;
    const keys = comesOrGoes
      ? Object.keys(contents)
      : isMade
        ? differingKeys(earlier, contents)
        : writtenKeys(change, { ...earlier, ...contents });
    const metadata = isMade ? metadataOfProduct(object) : object.manifest.metadata;
    return keys.length > 0 ? { kind, namespace, name, metadata, keys, comesOrGoes } : [];
  });
}

function configsOf(object: ClusterObject | undefined) {
  const provisions = object ? provisionsOf(object.manifest) : [];
  return provisions.filter(({ contents, namespace }) => contents && namespace !== ANY_NAMESPACE);
}

function differingKeys(old: JsonObject, next: JsonObject): string[] {
  return Object.keys({ ...old, ...next }).filter((key) => !equal(own(old, key), own(next, key)));
}

/** The plan's changes know what a manifest does not: ignored fields, and values that are not known yet. */
function writtenKeys({ resource }: ObjectChange, contents: JsonObject): string[] {
  return resource.changes.flatMap(({ steps: [field, key], old, new: next }) => {
    if (!DATA_FIELDS.includes(`${field}`)) return [];
    if (typeof key === "string") return key;
    const whole = old ?? next;
    return Object.keys(isObject(whole) ? whole : contents);
  });
}

function metadataOfProduct({ manifest }: ClusterObject): JsonObject {
  const template = at(manifest, "spec", "target", "template") ?? at(manifest, "spec", "template");
  return template ? objectAt(template, "metadata") : manifest.metadata;
}
