import { formatPath } from "../../lib/base/field-path.ts";

export const CONTAINER = ["spec", "template", "spec", "containers", { key: { name: "web" } }];

export const object = (kind, name, fields, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "default" },
  ...fields,
});

export function workload(name, { replicas, container } = {}) {
  const labels = { app: name };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: "web", image: "web:1", ...container }] },
  };
  const spec = { ...(replicas !== undefined && { replicas }), selector: { matchLabels: labels }, template };
  return object("Deployment", name, { spec }, "apps/v1");
}

export const edit = (type, ...steps) => ({ type, steps, path: formatPath(steps) });

export const updateOf = ({ apiVersion, kind, metadata }, changes = []) => ({
  apiVersion,
  kind,
  namespace: metadata.namespace,
  name: metadata.name,
  action: changes.length > 0 ? "update" : "same",
  changes,
});
