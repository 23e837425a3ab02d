import { digestKeyFrom } from "../../lib/base/digest.ts";
import { stringifyJson } from "../../lib/base/json.ts";

export const DIGEST_KEY = digestKeyFrom("a key for tests");

export const stream = (...objects) => objects.map((object) => stringifyJson(object)).join("\n---\n");

export const configMap = (name, data = {}, metadata = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, ...metadata },
  data,
});

export const secret = (name, fields, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, ...metadata },
  ...fields,
});

export const argoSecret = (type, name, stringData, annotations = {}) =>
  secret(name, { stringData }, { labels: { "argocd.argoproj.io/secret-type": type }, annotations });

export function deployment({ image = "web:1", replicas = 3, container = {}, pod = {}, metadata = {} } = {}) {
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web", namespace: "shop", ...metadata },
    spec: {
      replicas,
      selector: { matchLabels: { app: "web" } },
      template: {
        metadata: { labels: { app: "web" } },
        spec: { containers: [{ name: "web", image, ...container }], ...pod },
      },
    },
  };
}

/** `sources` is one source, or a list of them. */
export function application(name, sources, { guard = "enforce", ...spec } = {}) {
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name, annotations: guard ? { "driftgate.io/guard": guard } : {} },
    spec: {
      project: "default",
      destination: { name: "in-cluster", namespace: "shop" },
      ...(Array.isArray(sources) ? { sources } : { source: sources }),
      ...spec,
    },
  };
}

/** An AdmissionReview as the API server sends it. Without `object` it is a delete, without `oldObject` a create. */
export function review(oldObject, object, request = {}) {
  const { apiVersion, kind, metadata } = object ?? oldObject;
  const [version, group = ""] = apiVersion.split("/").reverse();
  return {
    apiVersion: "admission.k8s.io/v1",
    kind: "AdmissionReview",
    request: {
      uid: "7f0c",
      operation: !object ? "DELETE" : oldObject ? "UPDATE" : "CREATE",
      kind: { group, version, kind },
      resource: { group, version, resource: `${kind.toLowerCase()}s` },
      namespace: metadata.namespace ?? "shop",
      name: metadata.name,
      userInfo: { username: "developer", groups: ["system:masters"] },
      oldObject: oldObject ?? null,
      object: object ?? null,
      ...request,
    },
  };
}

/** A Tree over `{path: content}`. `{symlink}` is a symlink, and `{submodule: true}` a submodule. */
export function memoryTree(files) {
  const typeOf = (file) => (file.symlink ? "symlink" : file.submodule ? "submodule" : "file");
  return {
    root: "",
    list: (prefix) =>
      new Map(
        Object.keys(files)
          .filter((path) => path.startsWith(prefix))
          .map((path) => {
            const [name, ...deeper] = path.slice(prefix.length).split("/");
            return [
              name,
              deeper.length > 0
                ? { type: "directory", id: `${prefix}${name}/` }
                : { type: typeOf(files[path]), id: path },
            ];
          }),
      ),
    read: async (path) => Buffer.from(files[path].symlink ?? files[path]),
  };
}
