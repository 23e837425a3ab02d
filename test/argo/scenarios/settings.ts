// What `argocd-cm` changes. Each distinct version of it takes an Argo CD of its own, so these share one.

import {
  argoSettings,
  configMap,
  cronJob,
  deployment,
  type Manifest,
  object,
  service,
} from "../manifests.ts";
import type { Context, Theme } from "../scenario.ts";

const exclude = (group: string, kind: string, cluster = "*") => ({
  apiGroups: [group],
  kinds: [kind],
  clusters: [cluster],
});

function tuned({ to }: Context, ...objects: (Manifest | undefined)[]) {
  const exclusions = [
    exclude("", "ServiceAccount"),
    exclude("", "Service", "https://other.example.test"),
    ...to([], [exclude("batch", "*")]),
  ];
  const settings = argoSettings({
    "resource.exclusions": JSON.stringify(exclusions),
    "resource.customizations.ignoreDifferences.apps_Deployment": "jsonPointers: [/spec/replicas]",
  });
  return { roots: [settings], objects };
}

export const settings: Theme = {
  "excluded-kind-is-never-made": (c) => tuned(c, c.trigger, c.added(object("v1", "ServiceAccount", "robot"))),
  "excluded-now-and-so-not-pruned": (c) => tuned(c, c.trigger, c.removed(cronJob())),
  "excluded-now-and-so-not-updated": (c) =>
    tuned(c, configMap("settings"), cronJob({ spec: { schedule: c.to("0 3 * * *", "0 4 * * *") } })),
  "excluded-on-another-cluster-only": (c) => tuned(c, service({ selector: { app: c.to("web", "shop") } })),
  "own-exclusions-replace-the-stock": (c) =>
    tuned(
      c,
      c.trigger,
      c.added(object("coordination.k8s.io/v1", "Lease", "leader", { spec: { holderIdentity: "one" } })),
    ),
  "ignored-for-every-application": (c) => tuned(c, deployment({ spec: { replicas: c.to(2, 5) } })),
};
