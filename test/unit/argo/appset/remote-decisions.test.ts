import { expect, test, vi } from "vitest";
import { clusterDecisionGenerator as generator } from "../../../../lib/argo/appset/generators/cluster-decision.ts";
import { CANARY, cluster, contextWith, failureOf } from "../../../support/remote-generators.ts";

const SETTINGS = { apiVersion: "example.test/v1", kind: "placements", matchKey: "clusterName" };
const CLUSTERS = [cluster("in-cluster", "https://127.0.0.1:1/"), cluster("eu", "https://eu.example.test")];
const BY_NAME = { configMapRef: "duck", name: "web" };

function generate(spec, { status, settings, list, ...overrides } = {}) {
  const openCluster = () => ({ get: async () => ({ metadata: { name: "web" }, status }), list });
  const configMaps = { duck: { ...SETTINGS, ...settings } };
  return generator.generate(spec, contextWith({ clusters: CLUSTERS, configMaps, openCluster, ...overrides }));
}

test("a decision for a known cluster gives a row, with its fields as Go prints them", async () => {
  const fields = {
    weight: 2_000_000,
    id: 2n ** 60n,
    share: 0.5,
    on: true,
    why: null,
    zones: ["a", { y: 1, x: 2 }],
  };
  const status = {
    clusters: [{ clusterName: "unknown" }, { other: "eu" }, { clusterName: "eu", ...fields }],
  };
  expect(await generate(BY_NAME, { status })).toEqual([
    {
      name: "eu",
      server: "https://eu.example.test",
      clusterName: "eu",
      weight: "2000000",
      id: "1152921504606846976",
      share: "0.5",
      on: "true",
      why: "<nil>",
      zones: "[a map[x:2 y:1]]",
    },
  ]);
});

test("the ConfigMap can name another cluster to read, and in-cluster is known without a Secret", async () => {
  const get = async () => ({ status: { decisions: [{ clusterName: "in-cluster" }] } });
  const openCluster = vi.fn(() => ({ get }));
  const rows = await generate(BY_NAME, {
    settings: { "driftgate.cluster": "hub", statusListKey: "decisions" },
    clusters: [cluster("hub", "https://127.0.0.1:2/", "its config")],
    openCluster,
  });
  expect(openCluster.mock.calls).toEqual([[{ server: "https://127.0.0.1:2", config: "its config" }]]);
  expect(rows).toMatchObject([{ name: "in-cluster", server: "https://kubernetes.default.svc" }]);
});

test.each([undefined, {}, { clusters: null }, { clusters: [] }])(
  "the status %j decides nothing",
  async (status) => {
    expect(await generate({ ...BY_NAME, labelSelector: {} }, { status })).toEqual([]);
  },
);

test("a selector is sent in kubectl's syntax, and resources count in the order of their names", async () => {
  const resource = (name, clusterName) => ({ metadata: { name }, status: { clusters: [{ clusterName }] } });
  const list = vi.fn(async () => [resource("b", "eu"), resource("a", "in-cluster")]);
  const labelSelector = {
    matchLabels: { "example.test/app": "web" },
    matchExpressions: [
      { key: "tier", operator: "NotIn", values: ["a", "b"] },
      { key: "live", operator: "Exists" },
      { key: "old", operator: "DoesNotExist", values: [] },
    ],
  };
  const rows = await generate({ configMapRef: "duck", labelSelector }, { list });
  expect(rows.map(({ name }) => name)).toEqual(["in-cluster", "eu"]);
  expect(list).toHaveBeenCalledWith(
    { apiVersion: "example.test/v1", plural: "placements", namespace: "argocd" },
    "example.test/app=web,tier notin (a,b),live,!old",
  );
});

const expression = (operator, values) => ({
  labelSelector: { matchExpressions: [{ key: "a", operator, values }] },
});

test.each([
  [{}, "set exactly one of name and labelSelector"],
  [{ name: "web", labelSelector: { matchLabels: { a: "b" } } }, "set exactly one of name and labelSelector"],
  [{ labelSelector: { matchLabels: { a: "b,c=d" } } }, 'labelSelector: "b,c=d" is not a valid label value'],
  [{ labelSelector: { matchLabels: { "!a": "b" } } }, 'labelSelector: "!a" is not a valid label key'],
  [expression("In", []), "labelSelector: a: In needs values"],
  [expression("Exists", ["b"]), "labelSelector: a: Exists takes no values"],
  [expression("Gt", ["1"]), "labelSelector: a: the operator must be"],
])("the spec %j is refused", async (spec, want) => {
  expect(await failureOf(() => generator.check({ configMapRef: "duck", ...spec }))).toContain(want);
});

test("a selector may hold tags until it runs", async () => {
  const spec = { configMapRef: "duck", labelSelector: { matchLabels: { app: "{{ .app }}" } } };
  generator.check(spec);
  expect(await failureOf(generate(spec))).toContain("is not a valid label value");
});

test.each([
  [{ configMaps: {} }, 'ConfigMap "duck" is not known'],
  [{ settings: { matchKey: "" } }, 'ConfigMap "duck" needs the key matchKey'],
  [{ settings: { apiVersion: "v1" } }, "apiVersion must be GROUP/VERSION"],
  [
    { clusters: [] },
    /no cluster Secret is named "in-cluster"; provide one .* driftgate.cluster of ConfigMap "duck"/,
  ],
  [{ clusters: [...CLUSTERS, cluster("in-cluster", "https://127.0.0.1:2")] }, "two clusters are named"],
  [{ settings: { "driftgate.cluster": "eu" } }, 'cluster "eu": https://eu.example.test is not allowed'],
  [{ status: { decisions: [] } }, "placements/web: the status has no clusters; check statusListKey"],
  [{ status: { clusters: ["eu"] } }, "placements/web: status.clusters is not a list of maps"],
])("it fails, and gives no empty list: %#", async (world, want) => {
  expect(await failureOf(generate(BY_NAME, world))).toMatch(want);
});

test.each([
  [{ awsAuthConfig: { clusterName: "a", profile: "b" } }, /^unsupported: .*awsAuthConfig.profile is not/],
  [{ awsAuthConfig: {} }, /config: awsAuthConfig.clusterName: Invalid input/],
  [{ awsAuthConfig: { clusterName: "arn:aws:eks:eu-west-1:111122223333:cluster/a" } }, /not its ARN/],
  [{ awsAuthConfig: { clusterName: "a", roleARN: CANARY } }, /roleARN: expected the ARN of an IAM role/],
  [
    { bearerToken: CANARY, execProviderConfig: { command: "a" } },
    /^unsupported: .*execProviderConfig is not/,
  ],
  [{ username: "a", password: CANARY }, /^unsupported: .*username is not supported/],
  [{ proxyUrl: `http://a:${CANARY}@127.0.0.1:1` }, /^unsupported: .*proxyUrl is not supported/],
  [`{"bearerToken": ${CANARY}}`, /config:1: not valid JSON/],
  [{ bearerToken: [CANARY] }, /config: bearerToken: Invalid input/],
  [{ tlsClientConfig: { caData: `-----${CANARY}` } }, /tlsClientConfig.caData: expected PEM in base64/],
  [{ tlsClientConfig: { keyData: btoa(CANARY) } }, /certData and keyData go together/],
])("the cluster config %j is refused", async (config, want) => {
  const clusters = [cluster("in-cluster", "https://127.0.0.1:1", config)];
  const context = contextWith({ clusters, configMaps: { duck: SETTINGS } });
  expect(await failureOf(generator.generate(BY_NAME, context))).toMatch(want);
});
