import { randomBytes } from "node:crypto";
import { toApplicationSet } from "../../lib/argo/appset/application-set.ts";
import { expandSet } from "../../lib/argo/appset/expand.ts";
import { toCluster } from "../../lib/argo/installation/secrets.ts";
import { memoryTree, secret } from "./fixtures.ts";

export const REPOSITORY = "https://git.example.test/deploy.git";

export const list = (...elements) => ({ list: { elements } });
export const matrix = (...generators) => ({ matrix: { generators } });
export const merge = (mergeKeys, ...generators) => ({ merge: { mergeKeys, generators } });

export const clusterSecret = (name, labels = {}, data = {}) =>
  secret(
    name,
    { stringData: { name, server: `https://${name}.example.test`, ...data } },
    { labels: { "argocd.argoproj.io/secret-type": "cluster", ...labels } },
  );

/** By default with Go templates, and one Application named `{{.name}}` for each row. */
export function applicationSet(
  generators,
  { name = "demo", metadata = {}, source = {}, template = {}, ...spec } = {},
) {
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "ApplicationSet",
    metadata: { name },
    spec: {
      goTemplate: true,
      generators,
      template: {
        metadata: { name: spec.goTemplate === false ? "{{name}}" : "{{.name}}", ...metadata },
        spec: {
          source: { repoURL: REPOSITORY, path: "app", ...source },
          destination: { name: "in-cluster", namespace: "shop" },
          ...template,
        },
      },
      ...spec,
    },
  };
}

export function expand(generators, { files = {}, clusters = [], ...options } = {}) {
  const inputs = { clusters: clusters.map(toCluster), tree: async () => memoryTree(files) };
  return expandSet(toApplicationSet(applicationSet(generators, options)), inputs, {
    now: Date.now,
    randomBytes,
  });
}

export const rows = async (generators, options?) =>
  (await expand(generators, options)).map(({ from }) => from.row);
export const applications = async (generators, options?) =>
  (await expand(generators, options)).map(({ application }) => application);
