import { parseInstallation } from "../../lib/argo/installation/installation.ts";
import { sortResources, toResource } from "../../lib/argo/resources.ts";

export const EVERY_KIND = [{ group: "*", kind: "*" }];

/** An AppProject that permits everything, but for what `spec` says. */
export const project = (name, spec = {}, metadata = {}) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "AppProject",
  metadata: { name, ...metadata },
  spec: {
    sourceRepos: ["*"],
    destinations: [{ server: "*", namespace: "*" }],
    clusterResourceWhitelist: EVERY_KIND,
    ...spec,
  },
});

export const clusterRole = (name) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name },
  rules: [],
});

export const installationOf = (manifests, options?) =>
  parseInstallation(sortResources(manifests.map(toResource)).registrations, options);
