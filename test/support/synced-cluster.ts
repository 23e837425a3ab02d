import { readFileSync } from "node:fs";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { pathOf } from "../../lib/adapters/cluster/connection.ts";
import { openClusterWriter } from "../../lib/adapters/cluster/writer.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { requestSync } from "../../lib/service/sync/request.ts";
import { application, argoSecret, stream } from "./fixtures.ts";
import { eventually } from "./processes.ts";
import { startForge } from "./repositories.ts";
import { startService } from "./service.ts";
import { useKubernetes } from "./shared-kubernetes.ts";

const kindOf = createCatalog([]);
const WRITES = ["apply", "create", "patch", "delete"];

export const annotated = (manifest, annotations) => ({
  ...manifest,
  metadata: {
    ...manifest.metadata,
    annotations: {
      ...manifest.metadata.annotations,
      ...Object.fromEntries(
        Object.entries(annotations).map(([key, value]) => [`argocd.argoproj.io/${key}`, `${value}`]),
      ),
    },
  },
});

export const inWave = (wave, manifest) => annotated(manifest, { "sync-wave": wave });

export const job = (metadata, spec = {}) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata,
  spec: {
    ...spec,
    template: { spec: { restartPolicy: "Never", containers: [{ name: "run", image: "run:1" }] } },
  },
});

export const hook = (phase, manifest, policy?) =>
  annotated(manifest, { hook: phase, ...(policy && { "hook-delete-policy": policy }) });

/** A kind that takes any field, with a status subresource unless `version` says otherwise. */
export const openCrd = (kind, group = "example.com", version = {}) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        ...version,
      },
    ],
  },
});

/** A real API server. It has no controllers, so tests write `status` in their place. */
export async function startSyncedCluster() {
  const kube = await useKubernetes();
  const ca = readFileSync(kube.tls.certificate);
  let namespaces = 0;

  async function call(method, { apiVersion, kind, metadata }, namespace, { below = [], body, type } = {}) {
    const { plural, namespaced } = kindOf({ apiVersion, kind });
    const collection = { apiVersion, plural, namespace: namespaced ? namespace : undefined };
    const path = pathOf(collection, ...(metadata.name ? [metadata.name] : []), ...below).join("/");
    const headers = { authorization: "Bearer developer", ...(type && { "content-type": type }) };
    const response = await new Promise((done, fail) =>
      request(`${kube.url}/${path}${body ? "?fieldManager=test" : ""}`, { method, headers, ca }, done)
        .on("error", fail)
        .end(body && JSON.stringify(body)),
    );
    const reply = await text(response);
    if (response.statusCode === 404 && method === "GET") return undefined;
    if (response.statusCode >= 300) throw new Error(reply);
    return JSON.parse(reply);
  }

  /** Somebody other than driftgate, in one namespace. A manifest names its object. */
  function clientIn(namespace) {
    const patch = (object, body, below?) =>
      call("PATCH", object, namespace, { body, below, type: "application/merge-patch+json" });
    const setStatus = (object, status) => patch(object, { status }, ["status"]);
    return {
      get: (object) => call("GET", object, namespace),
      list: async (object) => (await call("GET", { ...object, metadata: {} }, namespace)).items,
      create: (body) =>
        call("POST", { ...body, metadata: {} }, namespace, { body, type: "application/json" }),
      remove: (object) => call("DELETE", object, namespace),
      patch,
      setStatus,
      endJob(object, outcome = "Complete") {
        const now = "2026-01-01T00:00:00Z";
        const types =
          outcome === "Complete" ? ["SuccessCriteriaMet", "Complete"] : ["FailureTarget", "Failed"];
        const conditions = types.map((type) => ({ type, status: "True" }));
        return setStatus(object, {
          startTime: now,
          ...(outcome === "Complete" && { completionTime: now }),
          conditions,
        });
      },
      async makeAvailable(object) {
        const { metadata, spec } = await call("GET", object, namespace);
        const counts = ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"].map((name) => [
          name,
          spec.replicas,
        ]);
        return setStatus(object, { observedGeneration: metadata.generation, ...Object.fromEntries(counts) });
      },
    };
  }

  const clusterSecret = ({ sync = true, token = "admin" } = {}) =>
    argoSecret(
      "cluster",
      "prod",
      {
        name: "prod",
        server: kube.url,
        config: JSON.stringify({ bearerToken: token, tlsClientConfig: { caData: ca.toString("base64") } }),
      },
      sync ? { "driftgate.io/sync": "true" } : {},
    );

  async function newNamespace({ create = true } = {}) {
    const namespace = `shop-${++namespaces}`;
    const client = clientIn(namespace);
    if (create) await client.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    return { namespace, ...client };
  }

  /** A service with the application `shop`, not yet registered, in a namespace of its own. `writes` lists what it sends. */
  async function startShop({ table, repository: shared, hasNamespace = true } = {}) {
    const service = await startService(table);
    const repository = shared ?? (await (await startForge()).repository());
    const place = await newNamespace({ create: hasNamespace });
    const shop = { writes: [], reads: 0, intercept: undefined };
    service.ports.openClusterWriter = (access) => {
      const spied = Object.entries(openClusterWriter(access)).map(([verb, send]) => [
        verb,
        async (collection, name, ...rest) => {
          const isTrial = !!rest.at(-1)?.dryRun;
          const what = `${isTrial ? "try " : ""}${verb} ${collection.plural}/${name.metadata?.name ?? name}`;
          const isWrite = WRITES.includes(verb) && !isTrial;
          const sending = () => {
            if (isWrite) shop.writes.push(what);
            else shop.reads++;
            return send(collection, name, ...rest);
          };
          return shop.intercept ? shop.intercept(what, sending) : sending();
        },
      ]);
      return Object.fromEntries(spied);
    };
    const define = (syncPolicy, { name = "shop", ...spec } = {}) =>
      application(
        name,
        { repoURL: repository.url, path: name },
        { destination: { name: "prod", namespace: place.namespace }, syncPolicy, ...spec },
      );
    const commit = (objects) => repository.commit({ "shop/all.yaml": stream(...objects) });

    return Object.assign(shop, place, {
      service,
      repository,
      define,
      commit,
      async register(objects, syncPolicy = { automated: { prune: true } }, spec = {}) {
        await commit(objects);
        return service.register(clusterSecret(), define(syncPolicy, spec));
      },
      async push(objects) {
        await commit(objects);
        return service.push(repository);
      },
      /** What a delayed message does. */
      async requeue(seconds = 30) {
        service.wait(seconds);
        await service.drain();
      },
      async sync(options = {}) {
        const { id } = await requestSync(service.ports, "argocd/shop", JSON.stringify(options));
        await service.drain();
        return (await service.run(id)).sync;
      },
      status: () => service.status("shop"),
      operation: async () => (await service.status("shop")).operationState,
      async writesOf(action) {
        const start = shop.writes.length;
        await action();
        return shop.writes.slice(start);
      },
      /** The names of those that exist. */
      async existing(...objects) {
        const found = await Promise.all(objects.map(place.get));
        return found.flatMap((live) => live?.metadata.name ?? []);
      },
    });
  }

  return {
    kube,
    clientIn,
    clusterSecret,
    newNamespace,
    startShop,
    async define(crd) {
      const client = clientIn("default");
      await client.create(crd);
      const { group, names, versions } = crd.spec;
      await eventually("the CRD", () =>
        client.list({ apiVersion: `${group}/${versions[0].name}`, kind: names.kind }),
      );
    },
  };
}
