// Runs in vitest's main process, which outlives the test files. `shared-kubernetes.ts` is the files' side.
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { close, listen } from "../../infra/emulator/listen.ts";
import { getFrom, startKubernetes } from "./kubernetes.ts";
import { eventually } from "./processes.ts";

/** `POST /WORKER` answers with the address of that worker's API server: started if need be, and as good as new. */
export async function startKubernetesPool(programs) {
  const servers = new Map();

  async function lend(worker) {
    if (servers.has(worker)) await (await servers.get(worker)).reset();
    else servers.set(worker, startResettable(programs));
    return (await servers.get(worker)).kube;
  }
  async function discard(worker) {
    const server = servers.get(worker);
    servers.delete(worker);
    await (await server?.catch(() => {}))?.kube.stop();
  }

  const listener = createServer(async ({ url: worker }, response) => {
    try {
      response.end(JSON.stringify(await lend(worker)));
    } catch (error) {
      // So that only this file fails.
      await discard(worker);
      response.writeHead(500).end(`${error.message}\n${error.cause ?? ""}`);
    }
  });
  return {
    url: `http://127.0.0.1:${await listen(listener, 0)}`,
    stop: () => Promise.all([close(listener), ...[...servers.keys()].map(discard)]),
  };
}

/** The server's records of itself, which it keeps rewriting. */
const SERVERS_OWN = /^\/registry\/(?:masterleases\/|leases\/kube-system\/apiserver-)/;

/** These follow etcd through the server's caches, a moment later. */
const DERIVED = [
  "/apis",
  "/openapi/v3",
  "/api/v1/namespaces?resourceVersion=0",
  "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?resourceVersion=0",
  "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?resourceVersion=0",
];

/**
 * `reset` puts etcd back as it was at the start. Deleting through the API would not do: no controller empties a
 * namespace or removes a finalizer, and a test's webhook may refuse.
 */
async function startResettable(programs) {
  const kube = await startKubernetes(programs);
  async function etcd(method, request) {
    const response = await fetch(`${kube.etcdUrl}/v3/kv/${method}`, {
      method: "POST",
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
    return response.json();
  }
  async function stored() {
    const { kvs } = await etcd("range", { key: btoa("/registry/"), range_end: btoa("/registry0") });
    return new Map(
      kvs.filter(({ key }) => !SERVERS_OWN.test(atob(key))).map(({ key, value }) => [key, value]),
    );
  }
  async function derivedNames() {
    const replies = await Promise.all(
      DERIVED.map(async (path) => JSON.parse((await getFrom(kube, path)).body)),
    );
    return replies.flatMap(
      ({ groups, paths, items }) =>
        groups?.map(({ name }) => name) ?? items?.map(({ metadata }) => metadata.name) ?? Object.keys(paths),
    );
  }
  const original = await stored();
  const originalNames = new Set(await derivedNames());

  async function restore() {
    const current = await stored();
    const success = [
      ...[...current.keys()]
        .filter((key) => !original.has(key))
        .map((key) => ({ requestDeleteRange: { key } })),
      ...[...original]
        .filter(([key, value]) => current.get(key) !== value)
        .map(([key, value]) => ({ requestPut: { key, value } })),
    ];
    // etcd takes 128 operations in a transaction.
    while (success.length > 0) await etcd("txn", { success: success.splice(0, 128) });
  }

  return {
    kube,
    async reset() {
      await restore();
      await eventually("the API server to forget the last test's objects", async () => {
        const left = (await derivedNames()).filter((name) => !originalNames.has(name));
        if (left.length > 0) throw new Error(`it still has ${left.join(", ")}`);
        return true;
      });
      // kubectl's copy of the server's kinds and schemas.
      rmSync(join(kube.folder, ".kube"), { recursive: true, force: true });
    },
  };
}
