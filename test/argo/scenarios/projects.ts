// What an AppProject forbids, and when.

import {
  configMap,
  IN_CLUSTER,
  type Manifest,
  namespace,
  object,
  project,
  repositoryOf,
  secret,
} from "../manifests.ts";
import type { Context, Theme } from "../scenario.ts";

/** The application's own project has `spec`. */
const under = (
  { name, trigger }: Context,
  spec: Record<string, unknown>,
  ...objects: (Manifest | undefined)[]
) => ({
  app: { spec: { project: name } },
  roots: [project(name, spec)],
  objects: [trigger, ...objects],
});

/** The window is open at all times, so that no recording depends on the clock. */
const always = (kind: string, more: Record<string, unknown>) => ({
  kind,
  schedule: "* * * * *",
  duration: "1h",
  ...more,
});
const windows = (context: Context, ...list: unknown[]) =>
  under(context, { syncWindows: context.added(list) });
const clusterRole = (name: string) => object("rbac.authorization.k8s.io/v1", "ClusterRole", name);
const login = secret({ stringData: { pass: "some-password" } });
const SECRETS = [{ group: "", kind: "Secret" }];

export const projects: Theme = {
  "project-denies-a-new-secret": (c) => under(c, { namespaceResourceBlacklist: SECRETS }, c.added(login)),
  "project-now-denies-an-old-secret": (c) =>
    under(c, { namespaceResourceBlacklist: c.added(SECRETS) }, login),
  "project-allows-only-listed-kinds": (c) =>
    under(c, { namespaceResourceWhitelist: [{ group: "", kind: "Config*" }] }, c.added(configMap("more"))),
  "project-has-no-cluster-kinds": (c) =>
    under(c, { clusterResourceWhitelist: undefined }, c.added(clusterRole(c.name))),
  "project-widens-with-the-change": (c) =>
    under(
      c,
      { clusterResourceWhitelist: c.added([{ group: "rbac.*", kind: "*" }]) },
      c.added(clusterRole(c.name)),
    ),
  "project-limits-cluster-kinds-by-name": (c) =>
    under(
      c,
      { clusterResourceWhitelist: [{ group: "", kind: "Namespace", name: "team-*" }] },
      c.added(namespace(`${c.name}-b`)),
    ),
  "project-forbids-an-objects-namespace": (c) =>
    under(
      c,
      { destinations: [{ server: IN_CLUSTER, namespace: c.name }] },
      namespace(`${c.name}-b`),
      c.added(configMap("stray", undefined, { namespace: `${c.name}-b` })),
    ),
  "project-negates-the-destination": (c) =>
    under(c, {
      destinations: c
        .to(["*"], ["*", "!project-negates-*"])
        .map((each) => ({ server: "*", namespace: each })),
    }),
  "project-drops-the-repository": (c) => under(c, { sourceRepos: [c.to("*", "https://git.example.test/*")] }),
  "project-glob-covers-the-repository": (c) =>
    under(c, { sourceRepos: [c.to("*", repositoryOf("project-*"))] }),
  "project-glob-has-a-wild-port": (c) =>
    under(c, { sourceRepos: [c.to("*", "http://127.0.0.1:*/project-*")] }),
  "project-forbids-making-the-namespace": (c) => ({
    ...under(c, { clusterResourceWhitelist: undefined }),
    app: {
      spec: { project: c.name },
      namespace: c.to(c.name, `${c.name}-b`),
      syncOptions: ["CreateNamespace=true"],
    },
  }),
  "project-is-deleted-under-its-app": (c) => ({ ...under(c, {}), roots: [c.removed(project(c.name))] }),
  "window-denies-by-namespace": (c) =>
    windows(c, always("deny", { namespaces: ["window-*"], manualSync: true })),
  "window-is-for-other-applications": (c) => windows(c, always("deny", { applications: ["other-*"] })),
  "window-denial-beats-permission": (c) =>
    windows(c, always("allow", { applications: ["*"] }), always("deny", { clusters: [IN_CLUSTER] })),
  "window-needs-all-its-conditions": (c) =>
    windows(c, always("deny", { applications: ["*"], namespaces: ["other"], andOperator: true })),
  "window-always-allows": (c) => windows(c, always("allow", { applications: ["*"] })),
};
