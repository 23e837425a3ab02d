import { readFileSync } from "node:fs";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createClusterClient } from "../../lib/adapters/cluster/client.ts";
import { send } from "../../lib/adapters/http/client.ts";
import { stream } from "../support/fixtures.ts";
import { eventually, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { serve } from "../support/repositories.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const schema = { openAPIV3Schema: { type: "object" } };
const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.test" },
  spec: {
    group: "example.test",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [
      { name: "v1", served: true, storage: true, schema },
      { name: "v1beta1", served: true, storage: false, schema },
      { name: "v1alpha1", served: false, storage: false, schema },
    ],
  },
};

// Its Service does not exist, so the API server has nowhere to connect to.
const BROKEN_EXTENSION = {
  apiVersion: "apiregistration.k8s.io/v1",
  kind: "APIService",
  metadata: { name: "v1.away.example.test" },
  spec: {
    group: "away.example.test",
    version: "v1",
    groupPriorityMinimum: 100,
    versionPriority: 100,
    service: { namespace: "default", name: "absent" },
  },
};

const capabilitiesOf = (server, config?) =>
  createClusterClient({ server, config: JSON.stringify(config) }).capabilities();

describeWith(...KUBERNETES)("capabilities of a real API server", () => {
  let kubernetes, ca, found;
  const kubectl = async (line, input?) => succeeded(await kubernetes.kubectl(line.split(" "), { input }));
  const read = (bearerToken) =>
    capabilitiesOf(kubernetes.url, { bearerToken, tlsClientConfig: { caData: btoa(ca) } });

  /** The same server behind a proxy, which can keep aggregated discovery from being asked for. */
  async function throughProxy({ old, refused = "" }) {
    const paths = [];
    const { url } = await serve(async (request, response) => {
      paths.push(request.url);
      if (request.url === refused) return response.writeHead(500).end();
      const headers = {
        accept: old ? "application/json" : request.headers.accept,
        authorization: "Bearer admin",
      };
      const reply = await send({
        method: "GET",
        url: new URL(request.url, kubernetes.url),
        headers,
        tls: { ca },
      });
      response.writeHead(reply.status).end(reply.body);
    });
    return { capabilities: await capabilitiesOf(url), paths };
  }

  beforeAll(async () => {
    kubernetes = await useKubernetes();
    ca = readFileSync(kubernetes.tls.certificate, "utf8");
    for (const object of [CRD, BROKEN_EXTENSION]) await kubectl("create -f -", stream(object));
    found = await eventually("discovery", async () => {
      const capabilities = await read("admin");
      const added = ["example.test/v1", "example.test/v1beta1", "away.example.test/v1"];
      expect(capabilities.apiVersions).toEqual(expect.arrayContaining(added));
      return capabilities;
    });
  });

  test("the version is the server's, and the kinds are those that kubectl can watch", async () => {
    const { gitVersion } = JSON.parse(await kubectl("get --raw /version"));
    expect(`v${found.kubeVersion}`).toBe(gitVersion.replace(/[-+].*/, ""));
    // kubectl lists the preferred versions, and then fails for the broken extension.
    const { stdout } = await kubernetes.kubectl(["api-resources", "--verbs=list,watch", "--no-headers"]);
    const preferred = [...stdout.matchAll(/(\S+) +(?:true|false) +(\S+)/g)].flatMap(([, api, kind]) => [
      api,
      `${api}/${kind}`,
    ]);
    const others = [
      "autoscaling/v1",
      "autoscaling/v1/HorizontalPodAutoscaler",
      "example.test/v1beta1",
      "example.test/v1beta1/Widget",
      "away.example.test/v1",
    ];
    expect(preferred).toEqual(expect.arrayContaining(["v1", "v1/Pod", "example.test/v1/Widget"]));
    expect(found.apiVersions).toEqual([...new Set([...preferred, ...others])].sort());
  });

  test("aggregated discovery takes three requests, and an old server gives the same list", async () => {
    const [current, old] = [await throughProxy({ old: false }), await throughProxy({ old: true })];
    expect(current.paths.sort()).toEqual(["/api", "/apis", "/version"]);
    expect(old.paths).toContain("/apis/example.test/v1beta1");
    expect(old.capabilities).toEqual(found);
  });

  test("a refusal or a group that cannot be read is a failure, not a shorter list", async () => {
    await expect(read("wrong")).rejects.toThrow("HTTP 401: the cluster does not accept");
    await expect(throughProxy({ old: true, refused: "/apis/apps/v1" })).rejects.toThrow("apps/v1: HTTP 500");
  });
});

async function standIn(gitVersion) {
  const { url } = await serve((request, response) => {
    response.end(
      JSON.stringify(
        request.url === "/version" ? { gitVersion } : { kind: "APIGroupDiscoveryList", items: [] },
      ),
    );
  });
  return url;
}

test.each(["v1.31.4-eks-2d5f260", "v1.31.4-gke.1256000", "v1.31.4+k3s1"])("%s is 1.31.4", async (version) => {
  expect((await capabilitiesOf(await standIn(version))).kubeVersion).toBe("1.31.4");
});

test("a reply that holds no version is a failure", async () => {
  await expect(capabilitiesOf(await standIn("latest"))).rejects.toThrow("gitVersion: expected a version");
});

test("all requests share one time limit", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const { url } = await serve((request, response) => {
    if (request.url !== "/api") return;
    vi.setSystemTime(Date.now() + 4900);
    response.end(JSON.stringify({ kind: "APIVersions", versions: ["v1"] }));
  });
  await expect(capabilitiesOf(url)).rejects.toThrow("/api/v1: no full answer within 0.1 s");
});
