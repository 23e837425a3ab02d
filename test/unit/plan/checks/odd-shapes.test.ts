import fc from "fast-check";
import { expect, test } from "vitest";
import { writePath } from "../../../../lib/base/field-path.ts";
import { createCatalog } from "../../../../lib/kube/catalog.ts";
import { referenceTo } from "../../../../lib/kube/identity.ts";
import { isInScope } from "../../../../lib/kube/scope.ts";
import { CHECKS } from "../../../../lib/plan/checks/checks.ts";
import { dataAtRiskIn } from "../../../../lib/plan/objects/consequences.ts";
import {
  binding,
  budget,
  clusterRole,
  object,
  rule,
  widgets,
  workload,
} from "../../../support/risky-manifests.ts";

const selector = {
  matchLabels: { app: "web" },
  matchExpressions: [{ key: "app", operator: "In", values: ["web"] }],
};
const custom = (apiVersion, kind, spec) => object(apiVersion, kind, "web", { spec });
const SAMPLES = [
  workload("web", 2, {
    kind: "StatefulSet",
    spec: {
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" },
      volumeClaimTemplates: [{ spec: { storageClassName: "fast" } }],
    },
  }),
  workload("web", 1),
  budget({ minAvailable: "100%" }, { selector }),
  custom("autoscaling/v2", "HorizontalPodAutoscaler", { scaleTargetRef: { name: "web" }, minReplicas: 1 }),
  {
    ...clusterRole("web", rule("", "secrets,*", "get", "a")),
    aggregationRule: { clusterRoleSelectors: [selector] },
  },
  clusterRole("wide", rule("*", "*", "*")),
  binding("web", "ClusterRole/wide", ["web"]),
  custom("v1", "Service", {
    type: "LoadBalancer",
    ports: [{ port: 80, protocol: "UDP" }],
    externalIPs: ["192.0.2.1"],
    loadBalancerSourceRanges: ["10.0.0.0/8"],
  }),
  custom("networking.k8s.io/v1", "Ingress", { rules: [{ host: "a.test", http: {} }] }),
  custom("gateway.networking.k8s.io/v1", "HTTPRoute", { parentRefs: [{ name: "a" }], hostnames: ["b.test"] }),
  custom("networking.k8s.io/v1", "NetworkPolicy", {
    podSelector: selector,
    ingress: [{ ports: [{ port: 1 }] }],
  }),
  custom("cilium.io/v2", "CiliumNetworkPolicy", {
    endpointSelector: selector,
    egress: [{ toEntities: ["all"] }],
  }),
  custom("projectcalico.org/v3", "NetworkPolicy", { selector: "has(app)", ingress: [{ action: "Deny" }] }),
  widgets({ name: "v1", deprecated: true, deprecationWarning: "old" }),
];

function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [path];
  const steps = Object.keys(value).map((step) => (Array.isArray(value) ? Number(step) : step));
  return [path, ...steps.flatMap((step) => pathsIn(value[step], [...path, step]))];
}

// An object with a `toString` field cannot be turned into a text.
const odd = fc.constantFrom(
  null,
  0,
  -1,
  1.5,
  2n ** 60n,
  true,
  "",
  "*",
  "__proto__",
  "::1/999",
  [],
  [null],
  {},
  { toString: 1 },
);

/** A sample, perhaps with one value of another shape. The metadata is checked when a file is read. */
const damaged = (sample) =>
  fc.oneof(
    fc.constant(sample),
    fc
      .tuple(
        fc.constantFrom(
          ...pathsIn(sample).filter(([top]) => top && !["apiVersion", "kind", "metadata"].includes(top)),
        ),
        odd,
      )
      .map(([path, value]) => writePath(sample, path, value)),
  );

test("no shape of a manifest makes a check throw", async () => {
  const kindOf = createCatalog([]);
  const side = fc.tuple(...SAMPLES.map((sample) => fc.option(damaged(sample), { nil: undefined, freq: 4 })));
  const codes = new Set();
  const property = fc.asyncProperty(side, side, async (...sides) => {
    const [olds, nexts] = sides.map((all) =>
      all.map((manifest) => manifest && { manifest, kind: kindOf(manifest) }),
    );
    const changes = SAMPLES.flatMap((sample, index) => {
      const [old, next] = [olds[index], nexts[index]];
      const resource = {
        namespace: "",
        ...referenceTo(sample),
        action: !old ? "create" : next ? "update" : "delete",
        changes: [{ path: "spec", steps: ["spec"], type: "change" }],
        dataAtRisk: old && !next ? dataAtRiskIn(old.manifest) : undefined,
      };
      return old || next ? { resource, old, next } : [];
    });
    const within = (all, scope) => all.filter((each) => each && isInScope(each.manifest, scope));
    const cluster = {
      changes,
      read: async (scope) => ({ before: within(olds, scope), after: within(nexts, scope), unknown: [] }),
      capabilities: async () => ({ kubeVersion: "1.34.0", apiVersions: [], assumed: [] }),
    };
    for (const check of CHECKS) for (const { code } of await check(cluster)) codes.add(code);
  });
  await fc.assert(property);
  expect([...codes]).toEqual(
    expect.arrayContaining([
      "data-loss",
      "eviction-blocked",
      "rbac-wildcard",
      "public-service",
      "public-host",
      "network-policy-removed",
    ]),
  );
});
