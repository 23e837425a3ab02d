// Pod Security admission, by the labels of the Namespaces that Git holds.

import { someOf } from "../../../base/printable.ts";
import { groupKind } from "../../../kube/catalog.ts";
import { objectKey, referenceTo } from "../../../kube/identity.ts";
import { describeManifest, type Manifest } from "../../../kube/manifest.ts";
import { NEWEST_RELEASE, releaseOf } from "../../../kube/releases.ts";
import { podTemplateOf } from "../../../kube/workloads.ts";
import { editsAwaitingSync, inForce } from "../admission/in-force.ts";
import { startsPods } from "../admission/new-pods.ts";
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

export const podSecurity: Check = async (given) => {
  const cluster = inForce(given);
  const risks: Risk[] = [];
  const namespaces = cluster.changes.filter(
    ({ resource, next }) => next && groupKind(resource) === "/Namespace",
  );
  for (const change of namespaces)
    risks.push(...refusedLabels(change), ...(await strandedWorkloads(change, cluster)));
  const relabelled = new Set(namespaces.map(({ resource }) => resource.name));
  for (const change of cluster.changes) {
    const [old, next] = [change.old, change.next].map((side) => side && podTemplateOf(side.manifest));
    if (!next) continue;
    const { namespace } = change.resource;
    // Pods that break no standard, or that neither start nor get worse, need no search for the Namespace.
    if (!relabelled.has(namespace) && !mayBreakMore(startsPods(change) ? undefined : old, next)) continue;
    const risk = await refusedPods(change, cluster);
    const relabellings = namespaces.filter(({ resource }) => resource.name === namespace);
    const interim =
      risk?.severity === "error" ? undefined : await refusedUntilSynced(change, relabellings, cluster);
    const gravest = interim ?? risk;
    if (gravest) risks.push(gravest);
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

/** The pods may pass only once somebody has synced another application, in which this change loosens their Namespace. */
async function refusedUntilSynced(
  cause: ObjectChange,
  relabellings: readonly ObjectChange[],
  cluster: ClusterChange,
): Promise<Risk | undefined> {
  for (const [awaited, edits] of editsAwaitingSync(relabellings)) {
    const risk =
      awaited !== cause.application && (await refusedPods(cause, inForce(cluster, edits), awaited));
    if (risk) return risk;
  }
  return undefined;
}

/** `awaited` is the application whose sync by hand ends the refusal. */
async function refusedPods(
  cause: ObjectChange,
  cluster: ClusterChange,
  awaited?: string,
): Promise<Risk | undefined> {
  const { namespace } = cause.resource;
  const workload = { old: cause.old?.manifest, next: cause.next?.manifest };
  const { before, after } = await cluster.read({ namespace, kinds: ["/Namespace"] });
  for (const mode of awaited ? (["enforce"] as const) : MODES) {
    const standards = { old: standardAmong(before, mode), next: standardAmong(after, mode) };
    const isEnforced = mode === "enforce";
    const added = await newViolations(workload, standards, cluster);
    // A refusal stops this rollout, even if the old pods broke the standard too.
    const violations =
      isEnforced && startsPods(cause)
        ? await newViolations({ next: workload.next }, standards, cluster)
        : added;
    if (violations.length === 0) continue;
    const mutator = isEnforced && !awaited ? await menderOf(cause, violations, cluster) : undefined;
    const { severity, verb } = OUTCOMES[mode];
    const clauses = [
      `${isEnforced ? describeRefusal(cause, added.length > 0) : "breaks"} the ${standards.next?.level} standard`,
      `which Namespace ${namespace} ${verb}`,
      ...(mutator ? [`unless ${mutator} mends them first`] : []),
      ...(awaited ? [`until somebody syncs ${awaited}`] : []),
    ];
    return {
      code: "pod-security",
      severity: mutator || awaited ? "warning" : severity,
      cause,
      message: `${clauses.join(", ")}: ${describeBreaches(violations)}`,
      remedy: awaited
        ? `Sync ${awaited} first.`
        : `Change those settings, or the Namespace's label pod-security.kubernetes.io/${mode}.`,
    };
  }
  return undefined;
}

function describeRefusal({ resource }: ObjectChange, isNew: boolean): string {
  if (groupKind(resource) === "/Pod") return `will be refused, since it ${isNew ? "" : "already "}breaks`;
  return isNew
    ? "cannot start pods, since they break"
    : "cannot start the pods that this change asks for, since its template already breaks";
}

/** A mutating webhook or policy may well fill in what a pod leaves unset, but hardly overrules what the pod sets. */
async function menderOf(
  { next }: ObjectChange,
  violations: readonly Violation[],
  cluster: ClusterChange,
): Promise<string | undefined> {
  if (!next || !violations.every(({ isOmission }) => isOmission)) return undefined;
  const { mutatorOfPods } = await import("../admission-policy/server/mutators.ts");
  return mutatorOfPods(next, { cluster, time: "after" });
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
