import { hookPhases, isHook, PHASES, type Phase, syncWave } from "../argo/application/hooks.ts";
import { SYNC_ANNOTATION } from "../argo/installation/clusters.ts";
import { Failure, invalidInput } from "../base/failure.ts";
import { compareText } from "../base/json.ts";
import { objectKey, referenceTo } from "../kube/identity.ts";
import { describeManifest, describeObject, type Manifest } from "../kube/manifest.ts";
import { isSecret } from "../secrets/secret.ts";
import { inDependencyOrder } from "./graph.ts";
import { type Consumer, readsSource } from "./input.ts";

/** One wave of one phase. The next stage begins once this stage is healthy. */
export type Stage<Each> = { readonly phase: Phase; readonly wave: number; readonly objects: readonly Each[] };

/** The order of applying, with dependencies first. Other kinds come last. */
const KINDS = [
  ["Namespace", "PriorityClass", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodDisruptionBudget"],
  ["ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim"],
  ["CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service"],
  ["DaemonSet", "Pod", "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler"],
  ["StatefulSet", "Job", "CronJob", "IngressClass", "Ingress", "APIService"],
].flat();

export function kindRank({ kind }: { readonly kind: string }): number {
  return KINDS.includes(kind) ? KINDS.indexOf(kind) : KINDS.length;
}

function phasesOf(manifest: Manifest): Phase[] {
  const declared = hookPhases(manifest) ?? ["Sync"];
  return PHASES.filter((phase) => declared.includes(phase));
}

/** Orders by phase, wave, dependencies, kind and name. There is always a Sync stage, since pruning follows the last. */
export function stagesOf<Each extends Consumer>(objects: readonly Each[]): Stage<Each>[] {
  const sorted = objects.toSorted(
    ({ manifest: a }, { manifest: b }) =>
      kindRank(a) - kindRank(b) || compareText(referenceTo(a).name, referenceTo(b).name),
  );
  return PHASES.flatMap((phase) => {
    const members = sorted.filter(({ manifest }) => phasesOf(manifest).includes(phase));
    const waves = [...new Set(members.map(({ manifest }) => syncWave(manifest)))].sort((a, b) => a - b);
    return (phase === "Sync" && waves.length === 0 ? [0] : waves).map((wave) => ({
      phase,
      wave,
      objects: inDependencyOrder(members.filter(({ manifest }) => syncWave(manifest) === wave)),
    }));
  });
}

/** Throws if an object would wait for a source that is applied only after it. */
export function checkOrder(objects: readonly (Consumer & { readonly file: string })[]): void {
  if (!objects.some(({ inputs }) => inputs)) return;
  const stages = stagesOf(objects);
  const keysIn = (stage: Stage<Consumer>) => stage.objects.map(({ manifest }) => objectKey(manifest));
  const describe = ({ phase, wave }: Stage<Consumer>) => `${phase} wave ${wave}`;
  const applied = new Set<string>();
  for (const stage of stages) {
    for (const key of keysIn(stage)) applied.add(key);
    for (const { manifest, file, inputs = [] } of stage.objects) {
      const late = inputs.find(
        (input) => readsSource(input) && !input.optional && !applied.has(objectKey(input.from)),
      );
      if (!late) continue;
      const later = stages.find((other) => keysIn(other).includes(objectKey(late.from)));
      const source = `${describeObject(late.from)}, which ${later ? `comes later, in ${describe(later)}` : "is never applied"}`;
      throw invalidInput(
        `${file}: ${describeManifest(manifest)}, in ${describe(stage)}, would wait for ever: its input ${late.output} is from ${source}`,
      );
    }
  }
}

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
