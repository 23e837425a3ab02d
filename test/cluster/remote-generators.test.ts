import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { createClusterClient } from "../../lib/adapters/cluster/client.ts";
import { clusterDecisionGenerator } from "../../lib/argo/appset/generators/cluster-decision.ts";
import { stream } from "../support/fixtures.ts";
import { eventually, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { CANARY, cluster, contextWith, failureOf } from "../support/remote-generators.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "placements.example.test" },
  spec: {
    group: "example.test",
    scope: "Namespaced",
    names: { plural: "placements", kind: "Placement" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

const placement = (name, labels, clusterName, namespace = "argocd") => ({
  apiVersion: "example.test/v1",
  kind: "Placement",
  metadata: { name, namespace, labels },
  status: { decisions: [{ clusterName, replicas: 3 }, { clusterName: "unregistered" }] },
});

describeWith(...KUBERNETES)("clusterDecisionResource on a real API server", () => {
  let kubernetes, reader, stranger, caData;

  const withToken = (bearerToken, tls = { caData }) => ({ bearerToken, tlsClientConfig: tls });
  const withCertificate = ({ certificate, key }) => ({
    tlsClientConfig: { caData, certData: btoa(certificate), keyData: btoa(key) },
  });
  function generate(spec, config = withToken("admin"), kind = "placements") {
    const duck = { apiVersion: "example.test/v1", kind, statusListKey: "decisions", matchKey: "clusterName" };
    const clusters = [
      cluster("in-cluster", kubernetes.url, config),
      ...["eu", "us"].map((name) => cluster(name, `https://${name}.example.test`)),
    ];
    const context = contextWith({ clusters, configMaps: { duck } });
    return clusterDecisionGenerator.generate({ configMapRef: "duck", ...spec }, context);
  }

  beforeAll(async () => {
    kubernetes = await useKubernetes();
    ({ reader, stranger } = kubernetes.users);
    caData = readFileSync(kubernetes.tls.certificate, "base64");
    const kubectl = async (line, input?) => succeeded(await kubernetes.kubectl(line.split(" "), { input }));
    await kubectl("create namespace argocd");
    await kubectl("create -f -", stream(CRD));
    await eventually("the CRD", () => kubectl("get --raw /apis/example.test/v1/placements"));
    await kubectl("-n argocd create role reader --verb=get,list --resource=placements.example.test");
    await kubectl("-n argocd create rolebinding reader --role=reader --user=reader");
    const placements = [
      placement("web-1", { app: "web" }, "us"),
      placement("web-2", { app: "web", tier: "gold" }, "eu"),
      placement("api", { app: "api" }, "eu"),
      placement("web-3", { app: "web" }, "eu", "default"),
    ];
    await kubectl("create -f -", stream({ apiVersion: "v1", kind: "List", items: placements }));
    await eventually("the role", () =>
      kubectl("-n argocd auth can-i list placements.example.test --as=reader"),
    );
  });

  test.each([
    ["a bearer token", () => withToken("admin")],
    ["a client certificate", () => withCertificate(reader)],
    ["insecure", () => withToken("admin", { insecure: true })],
    ["serverName", () => withToken("admin", { caData, serverName: "kubernetes.default.svc" })],
  ])("reads by name and by label, in the set's namespace, with %s", async (_, config) => {
    expect(await generate({ name: "api" }, config())).toEqual([
      { name: "eu", server: "https://eu.example.test", clusterName: "eu", replicas: "3" },
    ]);
    const rows = await generate({ labelSelector: { matchLabels: { app: "web" } } }, config());
    expect(rows.map(({ name }) => name)).toEqual(["us", "eu"]);
  });

  test("the server understands the expressions", async () => {
    const matchExpressions = [
      { key: "app", operator: "In", values: ["web", "shop"] },
      { key: "app", operator: "NotIn", values: ["api"] },
      { key: "app", operator: "Exists" },
      { key: "tier", operator: "DoesNotExist" },
    ];
    expect(await generate({ labelSelector: { matchExpressions } })).toMatchObject([{ name: "us" }]);
  });

  test("a list is read page by page, and is never cut", async () => {
    const access = { server: kubernetes.url, config: JSON.stringify(withToken("admin")) };
    const collection = { apiVersion: "example.test/v1", plural: "placements", namespace: "argocd" };
    const list = (pages) => createClusterClient(access, { pageSize: 1, pages }).list(collection, "");
    expect((await list(3)).map(({ metadata }) => metadata.name)).toEqual(["api", "web-1", "web-2"]);
    expect(await failureOf(list(2))).toContain("the list has more than 2 pages");
  });

  const none = { labelSelector: { matchLabels: { app: "none" } } };
  const api = { name: "api" };

  test.each([
    [
      'namespace argocd has no placements of example.test/v1 named "web-3"',
      () => generate({ name: "web-3" }),
    ],
    ['has no placements of example.test/v1 matching "app=none"', () => generate(none)],
    ["HTTP 404: the cluster has no such resource", () => generate(none, undefined, "Placement")],
    ["HTTP 401: the cluster does not accept the credentials", () => generate(api, withToken(CANARY))],
    [
      "HTTP 403: the credentials in the cluster's Secret lack",
      () => generate(api, withCertificate(stranger)),
    ],
    ["the server's certificate is not trusted", () => generate(api, withToken(CANARY, {}))],
    ["ALTNAME_INVALID", () => generate(api, withToken(CANARY, { caData, serverName: "other.example.test" }))],
  ])("fails with: %s", async (want, read) => {
    const failure = await failureOf(read);
    expect(failure).toContain('unavailable: cluster "in-cluster": ');
    expect(failure).toContain(want);
  });
});
