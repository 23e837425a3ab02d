// What Argo CD did in one scenario, as it is kept in `recordings/`.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { CORE_SCHEMA, dump, load } from "js-yaml";
import type { Json, JsonObject } from "../../lib/base/json.ts";

export type ObservedChange = {
  /** `recreated` means that the uid changed. */
  readonly was: "updated" | "recreated";
  /** The new value at each JSON pointer that changed. A removed field is null. */
  readonly fields: Readonly<Record<string, Json>>;
  readonly before: JsonObject;
};

export type ObservedObject = "created" | "deleted" | "untouched" | ObservedChange;

export type ObservedApplication = {
  /** `refused` means that an error in the spec or the manifests kept a sync from starting. */
  readonly sync: "none" | "succeeded" | "failed" | "refused";
  readonly lifecycle?: "created" | "deleted";
  /** It has no automated sync. */
  readonly manual?: true;
  /** Argo CD waited for a deletion to be confirmed, and the suite confirmed it. */
  readonly confirmed?: true;
  readonly failedAt?: readonly string[];
  /** The hooks that ran. A hook may be deleted again before the sync ends. */
  readonly hooks?: readonly string[];
};

export type Observation = {
  readonly applications: Readonly<Record<string, ObservedApplication>>;
  /** By `objectKey`. */
  readonly objects: Readonly<Record<string, ObservedObject>>;
};

export type Recording = Observation & {
  readonly argoCd: string;
  /** The digest of the scenario that was run. */
  readonly scenario: string;
  /** If Argo CD did nothing by itself: what a sync did that the suite then asked for. */
  readonly byHand?: Observation;
};

export const RECORDINGS = new URL("./recordings/", import.meta.url);

const fileOf = (name: string) => new URL(`${name}.yaml`, RECORDINGS);

export function objectKey({ kind, namespace, name }: { kind: string; namespace?: string; name: string }) {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

export function readRecording(name: string): Recording | undefined {
  if (!existsSync(fileOf(name))) return undefined;
  return load(readFileSync(fileOf(name), "utf8"), { schema: CORE_SCHEMA }) as Recording;
}

export function writeRecording(name: string, recording: Recording): void {
  const style = { flowLevel: 4, lineWidth: -1, noRefs: true, skipInvalid: true };
  writeFileSync(fileOf(name), dump(recording, style));
}
