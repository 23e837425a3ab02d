import { describe, expect, test } from "vitest";
import { createHealthJudge } from "../../../lib/sync/health/judge.ts";

const judge = createHealthJudge({ application: "argocd/shop", checks: [] });
const SECRET = "password hunter2";
const UNOBSERVED = "Progressing: its controller has not seen the latest change";

const kind =
  (apiVersion, name, defaults = {}) =>
  (status = {}, spec = {}, metadata = {}) => ({
    apiVersion,
    kind: name,
    metadata: { name: "a", generation: 2, ...metadata },
    spec: { ...defaults.spec, ...spec },
    status: { message: SECRET, ...defaults.status, ...status },
  });
const workload = (name, status) =>
  kind("apps/v1", name, { spec: { replicas: 3 }, status: { observedGeneration: 2, ...status } });
const condition = (type, status, reason?) => ({ type, status, reason, message: SECRET });
const having = (...parts) => ({ conditions: [condition(...parts)] });

const UNREPORTED = "Progressing: its controller has not reported on it yet";
const ONE_POD = { replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
const fresh = (apiVersion, kind, spec = {}) => ({ apiVersion, kind, metadata: { name: "a" }, spec });
const rollout = kind("argoproj.io/v1alpha1", "Rollout", { status: { observedGeneration: "2" } });
const analysis = kind("argoproj.io/v1alpha1", "AnalysisRun");
const route = kind("gateway.networking.k8s.io/v1", "HTTPRoute");

const deployment = workload("Deployment", { replicas: 3, updatedReplicas: 3, availableReplicas: 3 });
const statefulSet = workload("StatefulSet", { readyReplicas: 3, currentRevision: "a", updateRevision: "a" });
const daemonSet = workload("DaemonSet", {
  desiredNumberScheduled: 3,
  updatedNumberScheduled: 3,
  numberAvailable: 3,
});
const replicaSet = workload("ReplicaSet", { availableReplicas: 3 });
const pod = kind("v1", "Pod", { spec: { restartPolicy: "Always" } });
const job = kind("batch/v1", "Job");
const workflow = kind("argoproj.io/v1alpha1", "Workflow");
const claim = kind("v1", "PersistentVolumeClaim");
const service = kind("v1", "Service");
const ingress = kind("networking.k8s.io/v1", "Ingress");
const autoscaler = kind("autoscaling/v2", "HorizontalPodAutoscaler");
const apiService = kind("apiregistration.k8s.io/v1", "APIService");
const definition = kind("apiextensions.k8s.io/v1", "CustomResourceDefinition");
const database = kind("example.test/v1", "Database");
const configMap = kind("v1", "ConfigMap");

const oldAutoscaler = (text) =>
  kind("autoscaling/v1", "HorizontalPodAutoscaler")(
    {},
    {},
    { annotations: { "autoscaling.alpha.kubernetes.io/conditions": text } },
  );
const waiting = (reason) => ({
  phase: "Pending",
  containerStatuses: [{ state: { waiting: { reason, message: SECRET } } }],
});
const exited = (exitCode, reason) => ({ terminated: { exitCode, reason, message: SECRET } });
const partition = (at) => ({ updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: at } } });

const STALE = { observedGeneration: 1 };
const STUCK = having("Progressing", "False", "ProgressDeadlineExceeded");
const ON_DELETE = { updateStrategy: { type: "OnDelete" } };
const ONCE = { restartPolicy: "Never" };
const ADDRESS = { loadBalancer: { ingress: [{ hostname: "a.example.test" }] } };
const DELETED = { deletionTimestamp: "2020-01-01T00:00:00Z" };
const READY = having("Ready", "True");
const NO_METRICS = condition("ScalingActive", "False", "FailedGetResourceMetric");

describe.each(
  Object.entries({
    Deployment: [
      ["rolled out", deployment(), "Healthy"],
      [
        "scaled to zero",
        kind("apps/v1", "Deployment")({ observedGeneration: 2 }, { replicas: 0 }),
        "Healthy",
      ],
      ["just created", { ...deployment(), status: {} }, UNOBSERVED],
      ["paused", deployment(STALE, { paused: true }), "Suspended: the rollout is paused"],
      ["past its deadline", deployment(STUCK), "Degraded: the rollout is stuck (ProgressDeadlineExceeded)"],
      ["changed since its deadline", deployment({ ...STUCK, ...STALE }), UNOBSERVED],
      ["updating", deployment({ updatedReplicas: 1 }), "Progressing: 1 of 3 pods are updated"],
      ["with old pods", deployment({ replicas: 4 }), "Progressing: old pods still to stop: 1"],
      ["starting", deployment({ availableReplicas: 2 }), "Progressing: 2 of 3 pods are available"],
    ],
    StatefulSet: [
      ["rolled out", statefulSet(), "Healthy"],
      ["changed", statefulSet(STALE), UNOBSERVED],
      ["starting", statefulSet({ readyReplicas: 1 }, ON_DELETE), "Progressing: 1 of 3 pods are ready"],
      ["updating", statefulSet({ updateRevision: "b" }), "Progressing: the new revision is not current yet"],
      ["updated on delete", statefulSet({ updateRevision: "b" }, ON_DELETE), "Healthy"],
      [
        "short of its partition",
        statefulSet({ updatedReplicas: 1 }, partition(1)),
        "Progressing: 1 of 2 pods are updated",
      ],
      ["at its partition", statefulSet({ updatedReplicas: 1, updateRevision: "b" }, partition(2)), "Healthy"],
    ],
    DaemonSet: [
      ["rolled out", daemonSet(), "Healthy"],
      ["changed", daemonSet(STALE, ON_DELETE), UNOBSERVED],
      ["updating", daemonSet({ updatedNumberScheduled: 1 }), "Progressing: 1 of 3 pods are updated"],
      ["updated on delete", daemonSet({ updatedNumberScheduled: 1 }, ON_DELETE), "Healthy"],
      ["starting", daemonSet({ numberAvailable: 0 }), "Progressing: 0 of 3 pods are available"],
    ],
    ReplicaSet: [
      ["available", replicaSet(), "Healthy"],
      ["changed", replicaSet(STALE), UNOBSERVED],
      ["starting", replicaSet({ availableReplicas: 2 }), "Progressing: 2 of 3 pods are available"],
      [
        "over quota",
        replicaSet(having("ReplicaFailure", "True", "FailedCreate")),
        "Degraded: it cannot manage its pods (FailedCreate)",
      ],
    ],
    Pod: [
      ["starting", pod(waiting("ContainerCreating")), "Progressing: it has not started"],
      ...["ErrImagePull", "CreateContainerConfigError", "CrashLoopBackOff"].map((reason) => [
        reason,
        pod(waiting(reason)),
        `Degraded: a container cannot start (${reason})`,
      ]),
      [
        "waiting to run once",
        pod(waiting("ErrImagePull"), ONCE),
        "Progressing: it has not started (ErrImagePull)",
      ],
      ["ready", pod({ phase: "Running", ...READY }), "Healthy"],
      ["unready", pod({ phase: "Running" }), "Progressing: it is not ready"],
      [
        "restarted",
        pod({ phase: "Running", containerStatuses: [{ lastState: exited(137, "OOMKilled") }] }),
        "Degraded: a container restarted and is not ready (OOMKilled)",
      ],
      ["running once", pod({ phase: "Running", ...READY }, ONCE), "Progressing: it has not finished"],
      ["done", pod({ phase: "Succeeded" }, ONCE), "Healthy"],
      [
        "failed",
        pod(
          {
            phase: "Failed",
            initContainerStatuses: [{ state: exited(0, "Completed") }, { state: exited(3, "Error") }],
          },
          ONCE,
        ),
        "Degraded: a container exited with code 3 (Error)",
      ],
      ["evicted", pod({ phase: "Failed", reason: "Evicted" }), "Degraded: the pod failed (Evicted)"],
      ["lost", pod({ phase: "Unknown" }), "Degraded: its node does not report on it"],
    ],
    Job: [
      ["retrying", job({ failed: 1 }), "Progressing: it has not finished"],
      ["complete", job(having("Complete", "True")), "Healthy"],
      [
        "failed",
        job(having("Failed", "True", "DeadlineExceeded")),
        "Degraded: the job failed (DeadlineExceeded)",
      ],
      ["suspended", job(having("Suspended", "True")), "Suspended: the job is suspended"],
      ["resumed", job(having("Suspended", "False")), "Progressing: it has not finished"],
    ],
    PersistentVolumeClaim: [
      ["bound", claim({ phase: "Bound" }), "Healthy"],
      ["pending", claim({ phase: "Pending" }), "Progressing: it is not bound to a volume"],
      ["lost", claim({ phase: "Lost" }), "Degraded: its volume is lost"],
    ],
    Service: [
      ["inside the cluster", service({}, { type: "ClusterIP" }), "Healthy"],
      ["with an address", service(ADDRESS, { type: "LoadBalancer" }), "Healthy"],
      ["without one", service({}, { type: "LoadBalancer" }), "Progressing: its load balancer has no address"],
    ],
    Ingress: [
      ["with an address", ingress(ADDRESS), "Healthy"],
      ["without one", ingress(), "Progressing: its load balancer has no address"],
    ],
    HorizontalPodAutoscaler: [
      ["new", autoscaler(), "Progressing: it is not scaling yet"],
      [
        "without a target",
        autoscaler(having("AbleToScale", "False", "FailedGetScale")),
        "Degraded: it cannot scale (FailedGetScale)",
      ],
      [
        "without metrics",
        autoscaler({ conditions: [NO_METRICS] }),
        "Degraded: it cannot scale (FailedGetResourceMetric)",
      ],
      [
        "able, before it has metrics",
        autoscaler({ conditions: [condition("AbleToScale", "True"), NO_METRICS] }),
        "Healthy",
      ],
      ["in v1", oldAutoscaler(JSON.stringify([condition("ScalingLimited", "True")])), "Healthy"],
      ["in v1, with a broken annotation", oldAutoscaler("[{"), "Progressing: it is not scaling yet"],
    ],
    APIService: [
      ["available", apiService(having("Available", "True")), "Healthy"],
      [
        "away",
        apiService(having("Available", "False", "MissingEndpoints")),
        "Progressing: it is not available (MissingEndpoints)",
      ],
    ],
    CustomResourceDefinition: [
      ["established", definition(having("Established", "True")), "Healthy"],
      ["new", definition({ conditions: null }), "Progressing: it is not established"],
      [
        "installing",
        definition(having("Established", "False", "Installing")),
        "Progressing: it is not established (Installing)",
      ],
      [
        "with a taken name",
        definition(having("NamesAccepted", "False", "KindConflict")),
        "Degraded: its names are not accepted (KindConflict)",
      ],
      [
        "not structural",
        definition({
          conditions: [condition("Established", "True"), condition("NonStructuralSchema", "True")],
        }),
        "Degraded: its schema is not structural",
      ],
    ],
    Namespace: [
      ["active", kind("v1", "Namespace")({ phase: "Active" }), "Healthy"],
      ["terminating", kind("v1", "Namespace")({ phase: "Terminating" }), "Progressing: it is being deleted"],
    ],
    "a custom resource": [
      ["ready", database(READY), "Healthy"],
      ["unready", database(having("Ready", "False", "Creating")), "Progressing: it is not ready (Creating)"],
      [
        "with free text for a reason",
        database(having("Ready", "Unknown", SECRET)),
        "Progressing: it is not ready",
      ],
      ["changed since it was ready", database({ ...READY, ...STALE }), UNOBSERVED],
      [
        "with a stale condition",
        database({ conditions: [{ ...condition("Ready", "True"), ...STALE }] }),
        UNOBSERVED,
      ],
      ["only observed", database({ observedGeneration: 2 }), "Healthy"],
      ["with other conditions", database(having("Synced", "False")), undefined],
      [
        "with a status of another shape",
        database({ conditions: "Ready", observedGeneration: "5f6" }),
        undefined,
      ],
      ["named like a built-in kind", kind("example.com/v1", "Service")(), undefined],
    ],
    Rollout: [
      ["without a status", fresh("argoproj.io/v1alpha1", "Rollout"), UNREPORTED],
      ["healthy", rollout({ phase: "Healthy" }), "Healthy"],
      ["changed since", rollout({ phase: "Healthy", observedGeneration: "1" }), UNOBSERVED],
      [
        "whose Deployment has changed since",
        rollout(
          { phase: "Healthy", workloadObservedGeneration: "4" },
          { workloadRef: { name: "a" } },
          { annotations: { "rollout.argoproj.io/workload-generation": "5" } },
        ),
        UNOBSERVED,
      ],
      ["under way", rollout({ phase: "Progressing" }), "Progressing: the rollout has not finished"],
      ["paused", rollout({ phase: "Paused" }), "Suspended: the rollout is paused"],
      [
        "aborted",
        rollout({ phase: "Degraded", ...having("Progressing", "False", "RolloutAborted") }),
        "Degraded: the rollout failed (RolloutAborted)",
      ],
      ["only observed", rollout(), "Progressing: the rollout has not finished"],
      ["promoted, without a phase", rollout({ ...ONE_POD, currentPodHash: "b", stableRS: "b" }), "Healthy"],
      [
        "not promoted, without a phase",
        rollout({ ...ONE_POD, currentPodHash: "b", stableRS: "a" }),
        "Progressing: the rollout has not finished",
      ],
    ],
    "a well-known custom resource": [
      ...[
        ["cert-manager.io/v1", "Certificate"],
        ["argoproj.io/v1alpha1", "AnalysisRun"],
        ["gateway.networking.k8s.io/v1", "HTTPRoute"],
        ["kubevirt.io/v1", "VirtualMachine"],
        ["sql.cnrm.cloud.google.com/v1beta1", "SQLInstance"],
        ["s3.aws.upbound.io/v1beta1", "Bucket", { forProvider: {} }],
      ].map((type) => [`a new ${type[1]}`, fresh(...type), UNREPORTED]),
      [
        "a kind of its group that gets no status",
        fresh("keda.sh/v1alpha1", "TriggerAuthentication"),
        undefined,
      ],
      [
        "an OCI chart repository",
        fresh("source.toolkit.fluxcd.io/v1", "HelmRepository", { type: "oci" }),
        undefined,
      ],
      [
        "observed, but not ready yet",
        kind("cert-manager.io/v1", "Issuer")({ observedGeneration: 2 }),
        UNREPORTED,
      ],
      [
        "with a condition of its own",
        kind("bitnami.com/v1alpha1", "SealedSecret")(having("Synced", "True")),
        "Healthy",
      ],
      [
        "ready, but not updated",
        kind("s3.aws.upbound.io/v1", "Bucket")(
          { conditions: [condition("Ready", "True"), condition("Synced", "False", "ReconcileError")] },
          { forProvider: {} },
        ),
        "Progressing: it is not ready (ReconcileError)",
      ],
      ["in a good phase", analysis({ phase: "Successful" }), "Healthy"],
      ["in a failed phase", analysis({ phase: "Failed" }), "Degraded: status.phase is Failed"],
      [
        "with free text for a phase",
        analysis({ phase: SECRET }),
        "Progressing: status.phase is not Successful",
      ],
      ["an accepted route", route({ parents: [having("Accepted", "True")] }), "Healthy"],
      [
        "a route that one Gateway refuses",
        route({ parents: [having("Accepted", "True"), having("Accepted", "False", "NotAllowed")] }),
        "Progressing: it is not ready (NotAllowed)",
      ],
    ],
    "another kind": [
      ["without a status", configMap(), undefined],
      ["built in, with a generation", kind("policy/v1", "PodDisruptionBudget")(STALE), undefined],
      ["being deleted", configMap({}, {}, DELETED), "Progressing: it is being deleted"],
    ],
  }),
)("%s", (_, rows) => {
  test.each(rows)("%s", async (_, live, want) => {
    const health = await judge.of(live);
    expect(health && [health.status, ...(health.message ? [health.message] : [])].join(": ")).toBe(want);
  });
});

test.each([
  ["a new Job", "running", job()],
  ["a suspended Job", "running", job(having("Suspended", "True"))],
  ["a complete Job", "succeeded", job(having("Complete", "True"))],
  ["a complete Job that is being deleted", "succeeded", job(having("Complete", "True"), {}, DELETED)],
  ["a failed Job", "failed", job(having("Failed", "True"))],
  ["a Pod that waits for its image", "running", pod(waiting("ImagePullBackOff"), ONCE)],
  ["a Pod that retries", "running", pod({ phase: "Running", ...READY }, { restartPolicy: "OnFailure" })],
  ["a ready Pod that always restarts", "succeeded", pod({ phase: "Running", ...READY })],
  ["a crashing Pod that always restarts", "failed", pod(waiting("CrashLoopBackOff"))],
  ["a failed Pod", "failed", pod({ phase: "Failed" }, ONCE)],
  ["a new Workflow", "running", workflow()],
  ["a finished Workflow", "succeeded", workflow({ phase: "Succeeded" })],
  ["a failed Workflow", "failed", workflow({ phase: "Failed" })],
  ["a broken Workflow", "failed", workflow({ phase: "Error" })],
  ["a ConfigMap", "succeeded", configMap()],
])("as a hook, %s counts as %s", async (_, want, live) => {
  expect(await judge.hookOutcome(live)).toBe(want);
});
