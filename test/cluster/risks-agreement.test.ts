// Holds what the checks take Kubernetes to do against what it does.

import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { deprecationOf } from "../../lib/kube/deprecations.ts";
import { releaseOf } from "../../lib/kube/releases.ts";
import { KUBERNETES_VERSION } from "../../lib/kube/schema/builtin-schemas.generated.ts";
import { grantsAmong } from "../../lib/plan/checks/access/rbac/grants.ts";
import { permits } from "../../lib/plan/checks/access/rbac/permissions.ts";
import { budgetsAmong, disruptionsAllowed, podsUnder } from "../../lib/plan/checks/loss/budgets.ts";
import { getFrom, startControllerManager, startKubernetes } from "../support/kubernetes.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES, programs } from "../support/programs.ts";
import {
  binding,
  budget,
  clusterBinding,
  clusterObject,
  clusterRole,
  object,
  workload,
} from "../support/risky-manifests.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

async function openCluster(...controllers) {
  const kube = await useKubernetes();
  const { send, close } = connect(kube);
  const manager = startControllerManager(programs, kube, controllers);
  onTestFinished(async () => {
    close();
    await manager.stop();
  });
  function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
    const root = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;
    return `${root}${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}s`;
  }
  async function create(manifest) {
    const { status, body } = await send("POST", collectionOf(manifest), manifest);
    if (status !== 201) throw new Error(body.message);
    return body;
  }
  await create(clusterObject("v1", "Namespace", "shop"));
  return { send, create, collectionOf };
}

describeWith(...KUBERNETES, "kube-controller-manager")("with the real controllers", () => {
  test("a budget allows as many disruptions as the check says, and two budgets allow none", async () => {
    const { send, create, collectionOf } = await openCluster("disruption-controller");
    const sets = [1, 2, 3, 7].map((size) => workload(`of-${size}`, size, { kind: "ReplicaSet" }));
    for (const set of sets) {
      const { name, uid } = (await create(set)).metadata;
      const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name, uid, controller: true }];
      const { metadata, spec } = set.spec.template;
      for (let index = 0; index < set.spec.replicas; index++) {
        const pod = await create(
          object("v1", "Pod", `${name}-${index}`, { spec }, { ...metadata, ownerReferences }),
        );
        const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
        await send("PUT", `${collectionOf(pod)}/${pod.metadata.name}/status`, { ...pod, status });
      }
    }
    const selectors = [
      ...sets.map(({ spec }) => spec.selector),
      { matchExpressions: [{ key: "app", operator: "In", values: ["of-3", "of-7"] }] },
      {},
    ];
    const values = [0, 1, 3, "0%", "1%", "50%", "66%", "67%", "90%", "100%"];
    const rules = [{}, ...values.flatMap((value) => [{ minAvailable: value }, { maxUnavailable: value }])];
    const budgets = selectors.flatMap((selector, i) =>
      rules.map((rule, j) => budget(rule, { name: `budget-${i}-${j}`, selector })),
    );
    for (const each of budgets) await create(each);

    const expected = budgetsAmong([...sets, ...budgets].map((manifest) => ({ manifest }))).map((each) => {
      const pods = podsUnder(each);
      return [each.manifest.metadata.name, [pods, disruptionsAllowed(each.manifest, pods)]];
    });
    expect(expected).toHaveLength(budgets.length);
    const items = await eventually("every budget's status", async () => {
      const { body } = await send("GET", collectionOf(budgets[0]));
      return body.items.every(({ status }) => status.currentHealthy > 0) && body.items;
    });
    expect(
      Object.fromEntries(
        items.map(({ metadata, status }) => [
          metadata.name,
          [status.currentHealthy, status.disruptionsAllowed],
        ]),
      ),
    ).toEqual(Object.fromEntries(expected));

    const eviction = object("policy/v1", "Eviction", "of-7-0");
    const { body } = await send("POST", "/api/v1/namespaces/shop/pods/of-7-0/eviction", eviction);
    expect(body.message).toContain("more than one PodDisruptionBudget");
  });

  test("a subject may do what the check says, through built-in, aggregated and random roles", async () => {
    const { send, create, collectionOf } = await openCluster("clusterrole-aggregation-controller");
    const some = (...items) => fc.subarray(items, { minLength: 1, maxLength: 2 });
    const randomRule = fc.record({
      apiGroups: some("", "apps", "*"),
      resources: some("secrets", "deployments/scale", "*/scale", "*"),
      verbs: some("get", "delete", "*"),
      resourceNames: fc.constantFrom([], [], ["a"]),
    });
    const roles = fc.sample(randomRule, 12).map((rule, index) => clusterRole(`random-${index}`, rule));
    const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
    const scaler = { apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["*"] };
    const part = { ...clusterRole("part", scaler), metadata: { name: "part", labels } };
    const names = ["cluster-admin", "admin", "edit", "view", ...roles.map(({ metadata }) => metadata.name)];
    const bindings = names.map((name, index) =>
      index % 2
        ? binding(`to-${name}`, `ClusterRole/${name}`, [name])
        : clusterBinding(`to-${name}`, name, [name]),
    );
    const manifests = [part, ...roles, ...bindings];
    for (const manifest of manifests) await create(manifest);
    await eventually("the aggregation", async () => {
      const { rules } = (await send("GET", `${collectionOf(part)}/admin`)).body;
      const has = (resource, verb) =>
        rules.some((each) => each.resources.includes(resource) && each.verbs.includes(verb));
      return has("deployments/scale", "*") && has("secrets", "get");
    });

    const grants = grantsAmong(manifests);
    const questions = [
      { verb: "get", group: "", resource: "secrets" },
      { verb: "delete", group: "", resource: "secrets", name: "a" },
      { verb: "delete", group: "apps", resource: "deployments/scale" },
      { verb: "*", group: "*", resource: "*" },
    ];
    const [said, predicted] = [{}, {}];
    for (const name of names)
      for (const namespace of ["shop", "blog"])
        for (const permission of questions) {
          const [resource, subresource] = permission.resource.split("/");
          const resourceAttributes = { ...permission, resource, subresource, namespace };
          const spec = { user: `system:serviceaccount:shop:${name}`, resourceAttributes };
          const review = clusterObject("authorization.k8s.io/v1", "SubjectAccessReview", undefined, { spec });
          const key = `${name} in ${namespace}: ${Object.values(permission)}`;
          said[key] = (await create(review)).status.allowed;
          const held = grants.rulesHeld({ subject: `ServiceAccount shop/${name}`, role: "", namespace });
          predicted[key] = permits(held, permission);
        }
    expect(predicted).toEqual(said);
  });
});

describeWith(...KUBERNETES)("with the beta APIs turned on", () => {
  // Emulating an earlier release, the server serves older APIs, and still warns as its own release does.
  test.each([31, 34])(
    "among the APIs of 1.%i, the server warns of just those that the check does",
    async (release) => {
      const kube = await startKubernetes(programs, [
        `--emulated-version=1.${release}`,
        "--runtime-config=api/beta=true",
        // Emulating 1.31, the server does not start with every beta feature.
        ...(release === 34 ? ["--feature-gates=AllBeta=true"] : []),
      ]);
      onTestFinished(() => kube.stop());
      const read = async (path) => JSON.parse((await getFrom(kube, path)).body);
      const versions = (await read("/apis")).groups.flatMap((group) =>
        group.versions.map((each) => each.groupVersion),
      );
      const [warned, predicted] = [{}, {}];
      for (const apiVersion of ["v1", ...versions]) {
        const root = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;
        for (const { name, kind, verbs } of (await read(root)).resources) {
          // Only what Git can hold.
          if (!verbs.includes("create") || !verbs.includes("list")) continue;
          const { warning = "" } = await getFrom(kube, `${root}/${name}?limit=1`);
          const [, since, until] =
            /deprecated in v1\.(\d+)\+(?:, unavailable in v1\.(\d+))?/.exec(warning) ?? [];
          if (since)
            warned[`${apiVersion} ${kind}`] = { deprecated: Number(since), removed: until && Number(until) };
          const deprecation = deprecationOf({ apiVersion, kind });
          if (deprecation?.deprecated <= releaseOf(KUBERNETES_VERSION))
            predicted[`${apiVersion} ${kind}`] = deprecation;
        }
      }
      expect(Object.keys(warned).length).toBeGreaterThan(1);
      expect(predicted).toEqual(warned);
    },
  );
});
