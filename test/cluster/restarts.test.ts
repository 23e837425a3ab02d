import { expect, onTestFinished, test } from "vitest";
import { assessed } from "../support/checks.ts";
import { stream } from "../support/fixtures.ts";
import { getFrom, startControllerManager } from "../support/kubernetes.ts";
import { eventually, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES, programs } from "../support/programs.ts";
import { clusterObject, workload } from "../support/references.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const image = { image: "web:2" };
const env = (...names) => ({ container: { env: names.map((name) => ({ name, value: "1" })) } });
const cpu = (cpu) => ({ container: { resources: { limits: { cpu } } } });
const bumped = (spec) => [{ spec }, { spec, container: image }];
const partitioned = (partition) => bumped({ replicas: 2, updateStrategy: { rollingUpdate: { partition } } });

/** By name: the parts of a workload before and after. */
const DEPLOYMENTS = {
  image: bumped({}),
  paused: [{}, { spec: { paused: true }, container: image }],
  "zero-replicas": bumped({ replicas: 0 }),
  replicas: [{}, { spec: { replicas: 2 } }],
  strategy: [{}, { spec: { minReadySeconds: 1, revisionHistoryLimit: 2 } }],
  "own-annotation": [{}, { metadata: { annotations: { a: "1" } } }],
  "pod-annotation": [{}, { annotations: { a: "1" } }],
  "pod-label": [{}, { labels: { a: "1" } }],
  "default-added": [
    {},
    { container: { imagePullPolicy: "IfNotPresent" }, pod: { dnsPolicy: "ClusterFirst" } },
  ],
  "default-removed": [{ pod: { terminationGracePeriodSeconds: 30 } }, {}],
  "empty-values": [
    {},
    { container: { resources: {}, env: [] }, pod: { securityContext: {}, nodeSelector: {} } },
  ],
  "empty-affinity": [{}, { pod: { affinity: {} } }],
  "empty-context": [{}, { container: { securityContext: {} } }],
  "same-quantity": [cpu("1"), cpu("1000m")],
  "env-reordered": [env("A", "B"), env("B", "A")],
  "account-alias": [{ pod: { serviceAccount: "web" } }, { pod: { serviceAccountName: "web" } }],
};
const STATEFUL_SETS = {
  "set-image": bumped({}),
  "set-replicas": [{}, { spec: { replicas: 2 } }],
  "on-delete": bumped({ updateStrategy: { type: "OnDelete" } }),
  "some-pods": partitioned(1),
  "no-pods": partitioned(2),
};

function named(name, { metadata, labels, spec, ...parts }, kind) {
  const selector = { matchLabels: { app: name } };
  const own = {
    labels: { ...labels, app: name },
    spec: { ...spec, selector },
    metadata: { ...metadata, name },
  };
  return workload({ ...parts, ...own }, kind);
}

const side = (index) =>
  Object.entries({ Deployment: DEPLOYMENTS, StatefulSet: STATEFUL_SETS }).flatMap(([kind, cases]) =>
    Object.entries(cases).map(([name, sides]) => named(name, sides[index], kind)),
  );

describeWith(...KUBERNETES, "kube-controller-manager")("with the real controllers", () => {
  test("the workloads that a plan says restart are those whose pods are replaced", async () => {
    const kube = await useKubernetes();
    const manager = startControllerManager(programs, kube, ["deployment", "replicaset", "statefulset"]);
    onTestFinished(() => manager.stop());
    const list = async (path) => JSON.parse((await getFrom(kube, path)).body).items;
    const pods = () => list("/api/v1/namespaces/shop/pods");

    /** Plays the kubelet, until every controller has done all that it will. */
    async function settle(manifests) {
      succeeded(await kube.kubectl(["apply", "-f", "-"], { input: stream(...manifests) }));
      let last;
      await eventually("the controllers", async () => {
        const workloads = [
          ...(await list("/apis/apps/v1/deployments")),
          ...(await list("/apis/apps/v1/statefulsets")),
        ];
        const all = await pods();
        const pending = all.filter(({ status }) => status.phase === "Pending");
        const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
        const input = stream(
          ...pending.map(({ metadata: { name, namespace } }) => ({
            apiVersion: "v1",
            kind: "Pod",
            metadata: { name, namespace },
            status,
          })),
        );
        if (pending.length > 0)
          await kube.kubectl(
            ["apply", "--server-side", "--force-conflicts", "--subresource=status", "-f", "-"],
            { input },
          );
        const isDone = ({ metadata, spec, status }) =>
          status.observedGeneration === metadata.generation &&
          (status.readyReplicas ?? 0) === spec.replicas &&
          all.filter((pod) => pod.metadata.labels.app === metadata.name).length === spec.replicas &&
          (status.updatedReplicas ?? 0) >= expectedUpdates(spec);
        const uids = all.map(({ metadata }) => metadata.uid).join();
        const isSettled = pending.length === 0 && workloads.every(isDone) && uids === last;
        last = uids;
        return isSettled;
      });
      return pods();
    }

    const before = await settle([clusterObject("v1", "Namespace", "shop"), ...side(0)]);
    const kept = new Set((await settle(side(1))).map(({ metadata }) => metadata.uid));
    const replaced = before
      .filter(({ metadata }) => !kept.has(metadata.uid))
      .map(({ metadata }) => metadata.labels.app);
    const { consequences } = await assessed(side(0), side(1));
    const predicted = consequences.filter(({ type }) => type === "restart").map(({ object }) => object.name);
    expect(replaced).toContain("image");
    expect(predicted.sort()).toEqual([...new Set(replaced)].sort());
  });
});

/** How many pods must be on the newest template before a rollout is over. */
function expectedUpdates({ replicas, paused, updateStrategy }) {
  if (paused || updateStrategy?.type === "OnDelete") return 0;
  return replicas - (updateStrategy?.rollingUpdate?.partition ?? 0);
}
