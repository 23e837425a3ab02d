import type { Phase } from "../argo/application/hooks.ts";
import { at, isObject } from "../base/json.ts";
import { groupKind } from "../kube/catalog.ts";
import type { Manifest } from "../kube/manifest.ts";
import type { HookRun, Operation } from "./record.ts";

// A hook is checked every 30 s, so a finished Job must live long enough to be seen.
const SHORTEST_LIFE_SECONDS = 300;
// As the API server cuts a `generateName`, so that the name fits a label.
const LONGEST_PREFIX = 58;
const NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789";
export const NAME_SUFFIX_LENGTH = 5;
const SYNC_PHASES: readonly Phase[] = ["PreSync", "Sync", "PostSync"];

/** A `generateName` is completed here and not by the server, so that the name can be stored before the hook exists. */
export function hookName({ metadata }: Manifest, random: Uint8Array): string {
  const suffix = [...random].map((byte) => NAME_LETTERS[byte % NAME_LETTERS.length]).join("");
  return metadata.name ?? `${metadata.generateName}`.slice(0, LONGEST_PREFIX) + suffix;
}

export function asHookRun(manifest: Manifest, name: string): Manifest {
  const named = { ...manifest, metadata: { ...manifest.metadata, name } };
  const life = groupKind(manifest) === "batch/Job" && at(manifest, "spec", "ttlSecondsAfterFinished");
  return typeof life === "number" && life < SHORTEST_LIFE_SECONDS && isObject(manifest.spec)
    ? { ...named, spec: { ...manifest.spec, ttlSecondsAfterFinished: SHORTEST_LIFE_SECONDS } }
    : named;
}

/** The hook runs that a retry of the same manifests keeps, and so does not start again. */
export function lastingHooks(hooks: Readonly<Record<string, HookRun>>): Record<string, HookRun> {
  return Object.fromEntries(
    Object.entries(hooks).filter(([, { phase, state }]) => SYNC_PHASES.includes(phase) && state !== "failed"),
  );
}

/** Whether Argo CD has run the hooks of this phase for the operation's manifests. */
export function wasRunByArgoCd(phase: Phase, operation: Operation | undefined): boolean {
  return operation?.takeover === "in-sync" && SYNC_PHASES.includes(phase);
}
