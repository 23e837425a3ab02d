// Pod Security admission, by the labels of the Namespaces that Git holds.

import { someOf } from "../../../base/printable.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { objectKey, referenceTo } from "../../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../../kube/manifest.ts";
import { NEWEST_RELEASE, releaseOf } from "../../../kube/releases.ts";
import { podTemplateOf } from "../../../kube/workloads.ts";
import type { Check, ClusterChange, ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import {
  describeBreaches,
  invalidLabelsOf,
  MODES,
  type Mode,
  mayBreakMore,
  type Standard,
  standardOf,
  type Violation,
  violationsOf,
} from "./standard.ts";

type Sides<T> = { readonly old?: T; readonly next?: T };

const OUTCOMES = {
  enforce: { severity: "error", verb: "enforces" },
  warn: { severity: "warning", verb: "warns of" },
  audit: { severity: "info", verb: "audits" },
} as const;

const OPENSHIFT_KINDS = ["route.openshift.io/Route", "security.openshift.io/SecurityContextConstraints"];

export const podSecurity: Check = async (cluster) => {
  const risks: Risk[] = [];
  const namespaces = cluster.changes.filter(
    ({ resource, next }) => next && groupKind(resource) === "/Namespace",
  );
  for (const change of namespaces)
    risks.push(...refusedLabels(change), ...(await strandedWorkloads(change, cluster)));
  const relabelled = new Set(namespaces.map(({ resource }) => resource.name));
  for (const change of cluster.changes) {
    const [old, next] = [change.old, change.next].map((side) => side && podTemplateOf(side.manifest));
    // Most changes, such as a new image, break no standard, and need no search for the Namespace.
    if (next && (relabelled.has(change.resource.namespace) || mayBreakMore(old, next)))
      risks.push(...(await refusedPods(change, cluster)));
  }
  return risks;
};

function refusedLabels(cause: ObjectChange): Risk[] {
  const invalid = invalidLabelsOf(cause.next?.manifest).filter(
    (label) => !invalidLabelsOf(cause.old?.manifest).includes(label),
  );
  if (invalid.length === 0) return [];
  const message = `will be refused for its label ${someOf(invalid)}`;
  const remedy = "A level is privileged, baseline or restricted. A version is latest, or written like v1.30.";
  return [{ code: "pod-security", severity: "error", cause, message, remedy }];
}

async function refusedPods(cause: ObjectChange, cluster: ClusterChange): Promise<Risk[]> {
  const { namespace } = cause.resource;
  const workload = { old: cause.old?.manifest, next: cause.next?.manifest };
  const { before, after } = await cluster.read({ namespace, kinds: ["/Namespace"] });
  for (const mode of MODES) {
    const standards = { old: standardAmong(before, mode), next: standardAmong(after, mode) };
    const violations = await newViolations(workload, standards, cluster);
    if (violations.length === 0) continue;
    const { severity, verb } = OUTCOMES[mode];
    const broken = `the ${standards.next?.level} standard, which Namespace ${namespace} ${verb}: ${describeBreaches(violations)}`;
    const isPod = groupKind(cause.resource) === "/Pod";
    const refused = isPod ? "will be refused, since it breaks" : "cannot start pods, since they break";
    const message = `${mode === "enforce" ? refused : "breaks"} ${broken}`;
    const remedy = `Change those settings, or the Namespace's label pod-security.kubernetes.io/${mode}.`;
    return [{ code: "pod-security", severity, cause, message, remedy }];
  }
  return [];
}

/** A stricter label stops no running pod, so the fault shows only when a pod must be replaced. */
async function strandedWorkloads(cause: ObjectChange, cluster: ClusterChange): Promise<Risk[]> {
  const standards = {
    old: standardOf(cause.old?.manifest, "enforce"),
    next: standardOf(cause.next?.manifest, "enforce"),
  };
  const { level = "privileged", version } = standards.next ?? {};
  if (level === "privileged" || (level === standards.old?.level && version === standards.old.version))
    return [];
  const changed = new Set(cluster.changes.map(({ resource }) => objectKey(resource)));
  const stranded: string[] = [];
  const violations: Violation[] = [];
  for (const { manifest } of (await cluster.read({ namespace: cause.resource.name })).after) {
    if (changed.has(objectKey(referenceTo(manifest)))) continue;
    const found = await newViolations({ old: manifest, next: manifest }, standards, cluster);
    if (found.length > 0) stranded.push(describeManifest(manifest));
    violations.push(...found.map(({ container, ...violation }) => violation));
  }
  if (stranded.length === 0) return [];
  const message = `now enforces the ${level} standard, so no new pod can start for ${someOf(stranded)}: ${describeBreaches(violations)}`;
  const remedy =
    "Change those workloads first. Until then, set the label pod-security.kubernetes.io/warn in its place.";
  return [{ code: "pod-security", severity: "error", cause, message, remedy }];
}

/** Several applications may have one Namespace, as with `CreateNamespace=true`, and only one of them its labels. */
function standardAmong(namespaces: readonly ClusterObject[], mode: Mode): Standard | undefined {
  return namespaces.map(({ manifest }) => standardOf(manifest, mode)).find(Boolean);
}

/** The violations of the controls that the workload met before. */
async function newViolations(
  workload: Sides<Manifest>,
  standards: Sides<Standard>,
  cluster: ClusterChange,
): Promise<Violation[]> {
  const release = await releaseOfCluster(cluster);
  const on = (side: keyof Sides<Standard>) => {
    const pod = workload[side] && podTemplateOf(workload[side]);
    return pod && standards[side] ? violationsOf(pod, standards[side], release) : [];
  };
  const broken = new Set(on("old").map(({ control }) => control));
  const violations = on("next").filter(({ control }) => !broken.has(control));
  // OpenShift fills in what a pod leaves unset before the standard is applied.
  const isFilledIn = violations.some(({ isOmission }) => isOmission) && (await isOpenShift(cluster));
  return isFilledIn ? violations.filter(({ isOmission }) => !isOmission) : violations;
}

async function releaseOfCluster(cluster: ClusterChange): Promise<number> {
  return releaseOf((await cluster.capabilities()).kubeVersion) ?? NEWEST_RELEASE;
}

async function isOpenShift(cluster: ClusterChange): Promise<boolean> {
  const { apiVersions, assumed } = await cluster.capabilities();
  if (!assumed.includes("apiVersions"))
    return apiVersions.some((api) => api.startsWith("security.openshift.io/"));
  return (await cluster.read({ kinds: OPENSHIFT_KINDS })).after.length > 0;
}
