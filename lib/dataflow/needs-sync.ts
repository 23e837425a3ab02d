import { isHook } from "../argo/application/hooks.ts";
import { SYNC_ANNOTATION } from "../argo/installation/clusters.ts";
import { Failure } from "../base/failure.ts";
import { describeManifest, describeObject } from "../kube/manifest.ts";
import { objectKey } from "../kube/reference.ts";
import { isSecret } from "../secrets/secret.ts";
import type { Consumer } from "./input.ts";

/** Reviews show neither a Secret's values, which would have to be stored, nor hooks, which nobody claims. */
export function refuseWithoutSync(objects: readonly (Consumer & { readonly file: string })[]): void {
  const hooks = new Set(
    objects.filter(({ manifest }) => isHook(manifest)).map(({ manifest }) => objectKey(manifest)),
  );
  for (const { manifest, file, inputs = [] } of objects) {
    for (const { output, from, secret, gates } of inputs) {
      const cause =
        ((secret || (gates && isSecret(manifest))) &&
          "involves a Secret, whose values driftgate does not store") ||
        ((isHook(manifest) || !manifest.metadata.name || hooks.has(objectKey(from))) &&
          "involves a hook or an object without a name");
      if (cause) {
        const input = `${describeManifest(manifest)}: the input ${output}, from ${describeObject(from)},`;
        throw new Failure(
          "unsupported",
          `${file}: ${input} ${cause}. That needs ${SYNC_ANNOTATION}: "true" on the cluster`,
          { code: "needs-sync" },
        );
      }
    }
  }
}
