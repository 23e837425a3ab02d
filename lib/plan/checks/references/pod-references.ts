// What a pod template refers to.

import { at, type Json, type JsonObject, listAt, textAt } from "../../../base/json.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { containersOf, podTemplateOf } from "../../../kube/workloads.ts";
import {
  ACCOUNT,
  CLAIM,
  CONFIG_MAP,
  type Gravity,
  isOptional,
  namesAt,
  type Reference,
  SECRET,
  toPart,
  valuesAt,
} from "./reference.ts";

const PRIORITY_CLASS = "scheduling.k8s.io/PriorityClass";
const RUNTIME_CLASS = "node.k8s.io/RuntimeClass";

/** The kind of each name in a pod's spec. */
const NAMES: readonly (readonly [path: string, kind: string, severity: Gravity])[] = [
  ["volumes.*.persistentVolumeClaim.claimName", CLAIM, "error"],
  ["volumes.*.csi.nodePublishSecretRef.name", SECRET, "error"],
  ["volumes.*.*.secretRef.name", SECRET, "error"],
  ["volumes.*.azureFile.secretName", SECRET, "error"],
  [
    "volumes.*.csi.volumeAttributes.secretProviderClass",
    "secrets-store.csi.x-k8s.io/SecretProviderClass",
    "error",
  ],
  ["resourceClaims.*.resourceClaimName", "resource.k8s.io/ResourceClaim", "error"],
  ["resourceClaims.*.resourceClaimTemplateName", "resource.k8s.io/ResourceClaimTemplate", "error"],
  ["priorityClassName", PRIORITY_CLASS, "error"],
  ["runtimeClassName", RUNTIME_CLASS, "error"],
  // The kubelet tries the pull without it.
  ["imagePullSecrets.*.name", SECRET, "warning"],
];

export const KINDS_USED_BY_PODS = [...new Set([CONFIG_MAP, ACCOUNT, ...NAMES.map(([, kind]) => kind)])];

const VARIABLES = [
  ["env.*.valueFrom.configMapKeyRef", CONFIG_MAP],
  ["env.*.valueFrom.secretKeyRef", SECRET],
  ["envFrom.*.configMapRef", CONFIG_MAP],
  ["envFrom.*.secretRef", SECRET],
] as const;

const VOLUME_SOURCES = [
  ["configMap", "name", CONFIG_MAP],
  ["secret", "secretName", SECRET],
  ["projected.sources.*.configMap", "name", CONFIG_MAP],
  ["projected.sources.*.secret", "name", SECRET],
] as const;

/** They have no namespace yet. */
export function referencesOfPods(manifest: Manifest): Reference[] {
  const template = podTemplateOf(manifest);
  if (!template) return [];
  // A StatefulSet's claim template takes the place of a volume with its name.
  const claimed = namesAt(manifest, "spec.volumeClaimTemplates.*.metadata.name");
  const volumes = listAt(template.spec, "volumes").filter(
    (volume) => !claimed.includes(textAt(volume, "name") ?? ""),
  );
  const spec = { ...template.spec, volumes };
  const containers = containersOf(template);
  const mounts = containers.flatMap((container) => listAt(container, "volumeMounts"));
  const mountsOf = (volume: Json) => mounts.filter((mount) => at(mount, "name") === at(volume, "name"));
  const account = textAt(spec, "serviceAccountName") || textAt(spec, "serviceAccount");
  return [
    ...containers.flatMap(inVariables),
    ...volumes.flatMap((volume) => inVolume(volume, mountsOf(volume))),
    ...(account ? [{ kind: ACCOUNT, name: account, severity: "error" as const }] : []),
    ...NAMES.flatMap(([path, kind, severity]) =>
      namesAt(spec, path).map((name) => ({ kind, name, severity })),
    ),
  ];
}

function inVariables(container: JsonObject): Reference[] {
  return VARIABLES.flatMap(([path, kind]) =>
    valuesAt(container, path).flatMap((source) =>
      namesAt(source, "name").map((name) => ({
        kind,
        name,
        part: toPart("key", at(source, "key")),
        severity: "error",
        isOptional: isOptional(source),
        through: "env",
      })),
    ),
  );
}

function inVolume(volume: Json, mounts: readonly Json[]): Reference[] {
  const sources = VOLUME_SOURCES.flatMap(([path, field, kind]) =>
    valuesAt(volume, path).flatMap((source) =>
      namesAt(source, field).map((name) => ({ source, kind, name })),
    ),
  );
  const isShared = listAt(volume, "projected", "sources").length > 1;
  const subPaths = mounts.flatMap((mount) => subPathOf(mount) ?? []);
  const isMountedWhole = subPaths.length === 0 || subPaths.length < mounts.length;

  return sources.flatMap(({ source, kind, name }): Reference[] => {
    const whole: Reference = { kind, name, severity: "error", isOptional: isOptional(source) };
    const items = listAt(source, "items");
    if (items.length > 0)
      return items.flatMap((item) => {
        const reference = { ...whole, part: toPart("key", at(item, "key")) };
        const file = `${textAt(item, "path")}/`;
        const isPinned = subPaths.some((subPath) => subPath === "" || file.startsWith(`${subPath}/`));
        return [
          { ...reference, through: isMountedWhole ? "volume" : undefined },
          ...(isPinned ? [{ ...reference, through: "subPath" as const }] : []),
        ];
      });
    return [
      { ...whole, through: isMountedWhole ? "volume" : undefined },
      ...subPaths.map((subPath) => ({
        ...whole,
        part: toPart("key", subPath.replace(/^\.\.data\/?/, "")),
        // Another source of the volume may have the file.
        isOptional: whole.isOptional || isShared,
        through: "subPath" as const,
      })),
    ];
  });
}

/** Undefined if the whole volume is mounted. Empty if the path is not known before the pod runs. */
function subPathOf(mount: Json): string | undefined {
  if (textAt(mount, "subPathExpr")) return "";
  const path = textAt(mount, "subPath")?.replace(/^\.(?:\/|$)|\/$/g, "");
  return path || undefined;
}
