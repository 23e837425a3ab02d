import { describe, expect, test } from "vitest";
import { briefOf } from "../../../support/checks.ts";
import { clusterObject, FILLER, object, syncOptions, workload } from "../../../support/risky-manifests.ts";

const WEB = workload("web", 1);
const API = workload("api", 1);
const FROM_API = { from: [{ podSelector: { matchLabels: { app: "api" } } }] };
const policy = (name, spec, metadata?) =>
  object("networking.k8s.io/v1", "NetworkPolicy", name, { spec }, metadata);
const forWeb = (spec = {}, name = "web", metadata?) =>
  policy(name, { podSelector: { matchLabels: { app: "web" } }, ingress: [FROM_API], ...spec }, metadata);
const DENY_ALL = policy("deny", { podSelector: {}, policyTypes: ["Ingress", "Egress"] });
const CILIUM_RULE = {
  endpointSelector: { matchLabels: { "k8s:app": "web" } },
  ingress: [{ fromEntities: ["host"] }],
};
const cilium = (body) => object("cilium.io/v2", "CiliumNetworkPolicy", "web", body);
const calico = (spec) => object("projectcalico.org/v3", "NetworkPolicy", "web", { spec });
const CLUSTER_WIDE = clusterObject("cilium.io/v2", "CiliumClusterwideNetworkPolicy", "deny", {
  spec: { endpointSelector: { matchLabels: { "io.kubernetes.pod.namespace": "shop" } }, ingress: [{}] },
});

/** `platform` is what another application holds on both sides. */
const said = (old, next, platform = [WEB], options?) =>
  briefOf(
    ["network-policy-removed"],
    { platform, shop: [FILLER, ...old] },
    { platform, shop: [FILLER, ...next] },
    options,
  );

describe("a policy that goes", () => {
  const OPEN = "is removed, which leaves Deployment shop/web open to all ingress";

  test.each([
    [forWeb(), [WEB, API], OPEN],
    [DENY_ALL, [WEB], `${OPEN} and egress`],
    [
      forWeb(),
      [WEB, DENY_ALL],
      "is removed, which leaves Deployment shop/web with less ingress allowed, under the policies that stay",
    ],
    [forWeb(), [WEB, CLUSTER_WIDE], "with less ingress allowed"],
    [forWeb(), [], "leaves any pod in its namespace that only it restricted open to all ingress"],
    [
      policy("deny", { podSelector: {} }),
      [WEB, forWeb()],
      "leaves any pod in its namespace that only it restricted open",
    ],
    [cilium({ spec: CILIUM_RULE }), [WEB], OPEN],
    [cilium({ specs: [CILIUM_RULE] }), [WEB], OPEN],
    [
      cilium({ spec: { endpointSelector: {}, egressDeny: [{ toEntities: ["world"] }] } }),
      [WEB, DENY_ALL],
      "the egress that it denied for Deployment shop/web may pass",
    ],
    [CLUSTER_WIDE, [WEB, workload("blog", 1, { metadata: { namespace: "blog" } })], OPEN],
    [calico({ selector: "app in {'web', 'db'} && !has(canary)" }), [WEB, API], OPEN],
    [
      calico({ selector: "app == 'web' || app == 'db'" }),
      [WEB],
      "is removed, and Git does not tell which pods it selects",
    ],
  ])("case %#: $2", async (removed, platform, says) => {
    expect(await said([removed], [], platform)).toEqual([expect.stringContaining(says)]);
  });

  test("without pruning goes at the next prune", async () => {
    expect(await said([forWeb()], [], [WEB], { spec: { syncPolicy: {} } })).toEqual([
      expect.stringContaining("is removed at the next prune"),
    ]);
  });

  test("is only worth knowing if it selects none of the namespace's workloads", async () => {
    expect(await said([forWeb()], [], [API])).toEqual([expect.stringMatching(/^info /)]);
  });

  test("counts if its workload is only renamed", async () => {
    const renamed = { ...WEB, metadata: { ...WEB.metadata, name: "renamed" } };
    expect(await said([forWeb(), WEB], [renamed], [])).toEqual([
      expect.stringContaining("Deployment shop/renamed open"),
    ]);
  });

  test.each([
    ["it is renamed", [forWeb()], [forWeb({}, "renamed")], [WEB]],
    [
      "it is renamed and edited",
      [forWeb()],
      [forWeb({ ingress: [{ ports: [{ port: 80 }] }] }, "renamed")],
      [WEB],
    ],
    ["Cilium's takes its place", [forWeb()], [cilium({ spec: CILIUM_RULE })], [WEB]],
    ["another says the same", [forWeb()], [], [WEB, forWeb({}, "twin")]],
    ["its pods go with it", [forWeb(), WEB], [], [API]],
    ["the last pods of the namespace go", [DENY_ALL, WEB], [], []],
    ["its Namespace goes", [DENY_ALL, clusterObject("v1", "Namespace", "shop")], [], []],
    [
      "an operator's object goes with it",
      [forWeb(), object("postgresql.cnpg.io/v1", "Cluster", "db")],
      [],
      [],
    ],
    ["it allowed everything", [forWeb({ ingress: [{}] })], [], [WEB]],
    ["it has Prune=false", [forWeb({}, "web", syncOptions("Prune=false"))], [], [WEB]],
  ])("is no finding if %s", async (_, old, next, platform) => {
    expect(await said(old, next, platform)).toEqual([]);
  });

  test("is no finding if it moves to another application", async () => {
    const old = { shop: [WEB, forWeb()], platform: [] };
    expect(await briefOf(["network-policy-removed"], old, { shop: [WEB], platform: [forWeb()] })).toEqual([]);
  });
});

describe("a policy that stays", () => {
  test.each([
    ["selects other pods", forWeb(), forWeb({ podSelector: { matchLabels: { app: "wbe" } } }), "ingress"],
    ["drops a direction", DENY_ALL, policy("deny", { podSelector: {}, policyTypes: ["Ingress"] }), "egress"],
    ["allows everything", forWeb(), forWeb({ ingress: [{}] }), "ingress"],
  ])("and %s leaves its pods open", async (_, old, next, direction) => {
    expect(await said([old], [next])).toEqual([
      expect.stringMatching(
        `no longer governs all that it did, which leaves Deployment shop/web open to all ${direction}$`,
      ),
    ]);
  });

  const byTier = (tier) => forWeb({ podSelector: { matchLabels: { tier } } });
  const inTier = (tier) => workload("web", 1, { labels: { tier } });

  test("loses pods whose labels change in another application", async () => {
    expect(await said([inTier("a")], [inTier("b")], [byTier("a")])).toEqual([
      "warning NetworkPolicy shop/web: no longer selects pods whose labels change, which leaves Deployment shop/web open to all ingress",
    ]);
  });

  test.each([
    ["its selector follows the labels", [inTier("a"), byTier("a")], [inTier("b"), byTier("b")]],
    ["a rule is edited", [WEB, forWeb()], [WEB, forWeb({ ingress: [{ ports: [{ port: 80 }] }] })]],
    ["a selector that matched nothing is mended", [inTier("b"), byTier("a")], [inTier("b"), byTier("b")]],
    ["it selects more", [WEB, forWeb()], [WEB, forWeb({ podSelector: {} })]],
    ["another label changes", [inTier("a"), forWeb()], [inTier("b"), forWeb()]],
  ])("is no finding if %s", async (_, old, next) => {
    expect(await said(old, next, [])).toEqual([]);
  });
});
