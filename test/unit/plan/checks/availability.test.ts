import { describe, expect, test } from "vitest";
import { assessed, briefOf } from "../../../support/checks.ts";
import { budget, FILLER, object, widget, widgets, workload } from "../../../support/risky-manifests.ts";

const autoscaler = (minReplicas) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      minReplicas,
      maxReplicas: 9,
    },
  });
const scaledObject = (spec = {}) =>
  object("keda.sh/v1alpha1", "ScaledObject", "web", { spec: { scaleTargetRef: { name: "web" }, ...spec } });
const rolloutOf = (name, replicas) =>
  object("argoproj.io/v1alpha1", "Rollout", name, {
    spec: { replicas, workloadRef: { kind: "Deployment", name } },
  });
const web = (replicas?, options?) => workload("web", replicas, options);

describe("scaled-to-zero", () => {
  const stops = (old, next, options?) => briefOf(["scaled-to-zero"], old, next, options);
  const SCALABLE = widgets({
    name: "v1",
    subresources: { scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.size" } },
  });

  test.each(["Deployment", "StatefulSet", "Rollout"])("a %s", async (kind) => {
    expect(await stops([web(3, { kind })], [web(0, { kind })])).toEqual([
      `warning ${kind} shop/web: is scaled from 3 to 0 replicas, so all its pods stop`,
    ]);
  });

  test.each([
    ["a count that was left out", [web()], [web(0)]],
    ["a workload under an autoscaler, which then stops too", [web(), autoscaler(2)], [web(0), autoscaler(2)]],
    [
      "a kind with a scale subresource",
      [SCALABLE, widget("a", { size: 2 })],
      [SCALABLE, widget("a", { size: 0 })],
    ],
  ])("%s", async (_, old, next) => {
    expect(await stops(old, next)).toHaveLength(1);
  });

  test.each([
    ["a new workload", [], [web(0)]],
    ["a count that is dropped", [web(3)], [web()]],
    ["fewer replicas", [web(3)], [web(1)]],
    ["a workload that was at zero", [web(0)], [web(0, { labels: { a: "b" } })]],
    [
      "a field that is not the scale",
      [SCALABLE, widget("a", { replicas: 2 })],
      [SCALABLE, widget("a", { replicas: 0 })],
    ],
    ["a Deployment that a Rollout takes over", [web(3)], [web(0), rolloutOf("web", 3)]],
    ["a workload that KEDA wakes", [web(1)], [web(0), scaledObject()]],
  ])("not %s", async (_, old, next) => {
    expect(await stops(old, next)).toEqual([]);
  });

  test("an ignored count matters only if a sync writes it all the same", async () => {
    const ignoreDifferences = [{ group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] }];
    const under = (...syncOptions) => ({
      spec: { ignoreDifferences, syncPolicy: { automated: {}, syncOptions } },
    });
    expect(await stops([web(3)], [web(0)], under())).toEqual([]);
    expect(await stops([web(3)], [web(0), FILLER], under("RespectIgnoreDifferences=true"))).toEqual([]);
    expect(await stops([web(3)], [web(0), FILLER], under())).toHaveLength(1);
  });
});

describe("eviction-blocked", () => {
  const blocked = (old, next) => briefOf(["eviction-blocked"], old, next);
  const TIER = { labels: { tier: "front" } };
  const BY_TIER = { name: "front", selector: { matchLabels: { tier: "front" } } };
  const LEAD = "warning PodDisruptionBudget shop/web: blocks every eviction from Deployment shop/web: it has";

  test.each([
    [{ maxUnavailable: 0 }, "maxUnavailable: 0"],
    [{ maxUnavailable: "0%" }, "maxUnavailable: 0%"],
    [{ minAvailable: "100%" }, "minAvailable: 100%"],
    [{ minAvailable: 3 }, "minAvailable: 3, and 3 pods run"],
    [{ minAvailable: "67%" }, "minAvailable: 67%, and 3 pods run"],
  ])("%j over three pods", async (rule, says) => {
    expect(await blocked([web(3), budget({ maxUnavailable: 1 })], [web(3), budget(rule)])).toEqual([
      `${LEAD} ${says}`,
    ]);
  });

  test("a scale-down in another application is the cause, and the budget is the object", async () => {
    const platform = [budget({ minAvailable: 2 })];
    const { findings } = await assessed({ platform, shop: [web(3)] }, { platform, shop: [web(2)] });
    expect(findings).toMatchObject([
      { object: { kind: "PodDisruptionBudget" }, application: "argocd/shop", file: "shop/app.yaml" },
    ]);
  });

  test.each([
    [
      "an autoscaler's minimum falls",
      [web(), autoscaler(2)],
      [web(), autoscaler(1)],
      "at the autoscaler's minimum",
    ],
    ["the autoscaler goes", [web(), autoscaler(2)], [web()], "1 pod runs"],
    [
      "KEDA's minimum falls",
      [web(), scaledObject({ minReplicaCount: 2 })],
      [web(), scaledObject()],
      "1 pod runs",
    ],
    ["the first pod starts", [web(0)], [web(1)], "1 pod runs"],
    ["the workload comes", [], [web(1)], "1 pod runs"],
    [
      "a Rollout runs a Deployment's pods",
      [web(0), rolloutOf("web", 2)],
      [web(0), rolloutOf("web", 1)],
      "Rollout shop/web",
    ],
  ])("under minAvailable: 1, %s", async (_, old, next, says) => {
    const rule = budget({ minAvailable: 1 });
    expect(await blocked([rule, ...old], [rule, ...next])).toEqual([expect.stringContaining(says)]);
  });

  test("several workloads count together, until one goes or changes its labels", async () => {
    const shared = [budget({ minAvailable: 1 }, BY_TIER), web(1, TIER)];
    const both = [...shared, workload("api", 1, TIER)];
    expect(await blocked([], both)).toEqual([]);
    expect(await blocked(both, shared)).toHaveLength(1);
    expect(await blocked(both, [...shared, workload("api", 1)])).toHaveLength(1);
  });

  test.each([
    ["one pod to spare", [], [web(3), budget({ minAvailable: "66%" })]],
    ["a percentage that rounds up to one pod", [], [web(1), budget({ maxUnavailable: "1%" })]],
    ["an autoscaler that keeps more", [], [web(1), autoscaler(2), budget({ minAvailable: 1 })]],
    ["no pods", [], [web(0), budget({ maxUnavailable: 0 })]],
    ["pods that Git does not show", [], [workload("api", 1), budget({ minAvailable: 1 })]],
    ["no selector", [], [web(1), budget({ maxUnavailable: 0 }, { selector: null })]],
    [
      "pods in another namespace",
      [],
      [web(1, { metadata: { namespace: "blog" } }), budget({ minAvailable: 1 })],
    ],
    ["a DaemonSet", [], [web(undefined, { kind: "DaemonSet" }), budget({ minAvailable: 1 })]],
    [
      "a budget that blocked before",
      [web(2), budget({ minAvailable: 2 })],
      [web(1), budget({ minAvailable: 2 })],
    ],
    [
      "a renamed budget",
      [web(1), budget({ minAvailable: 1 })],
      [web(1), budget({ minAvailable: 1 }, { name: "new" })],
    ],
  ])("not with %s", async (_, old, next) => {
    expect(await blocked(old, next)).toEqual([]);
  });

  test("an empty selector takes in the whole namespace", async () => {
    expect(await blocked([web(2)], [web(2), budget({ minAvailable: 2 }, { selector: {} })])).toHaveLength(1);
  });

  test("a budget that would block any pod, and selects none in Git, is only worth knowing", async () => {
    expect(await blocked([], [budget({ maxUnavailable: 0 })])).toEqual([
      expect.stringMatching(/^info .*Git shows no such pod/),
    ]);
  });

  test("a second budget over one pod blocks it, once", async () => {
    const one = [web(3, TIER), budget({ maxUnavailable: 1 })];
    const second = budget({ maxUnavailable: 1 }, BY_TIER);
    expect(await blocked(one, [...one, second])).toEqual([
      "warning PodDisruptionBudget shop/front: selects the pods of Deployment shop/web along with PodDisruptionBudget shop/web, and a pod with two budgets cannot be evicted",
    ]);
    expect(await blocked([...one, second], [web(2, TIER), one[1], second])).toEqual([]);
  });
});
