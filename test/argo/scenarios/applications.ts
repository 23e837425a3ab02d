// Changes to an Application itself, its Namespace, and objects that two applications have.

import {
  annotated,
  application,
  claim,
  configMap,
  deployment,
  namespace,
  options,
  service,
  witness,
} from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const settings = configMap("settings");
const creating = (name: string, managedNamespaceMetadata?: unknown) => ({
  namespace: name,
  syncOptions: ["CreateNamespace=true"],
  syncPolicy: { managedNamespaceMetadata },
});

export const applications: Theme = {
  "new-application-makes-its-namespace": ({ name, added }) => ({
    objects: [settings],
    roots: [
      added(application(name, { name: `${name}-b`, ...creating(`${name}-b`, { labels: { tier: "a" } }) })),
    ],
  }),
  "destination-moves-to-new-namespace": ({ name, to }) => ({
    app: creating(to(`${name}-a`, `${name}-b`)),
    objects: [settings, claim()],
  }),
  "namespace-label-changes-and-leaves": ({ name, to }) => ({
    app: creating(`${name}-b`, { labels: to({ tier: "a", team: "x" }, { tier: "b" }) }),
    objects: [settings],
  }),
  "namespace-metadata-arrives": ({ name, added }) => ({
    app: creating(`${name}-b`, added({ annotations: { owner: "x" } })),
    objects: [settings],
  }),
  "namespace-metadata-without-the-option": ({ added, trigger }) => ({
    app: { syncPolicy: { managedNamespaceMetadata: added({ labels: { tier: "a" } }) } },
    objects: [trigger],
  }),
  "namespace-in-git-wins-over-metadata": ({ name, to }) => ({
    app: creating(`${name}-b`, { labels: { tier: to("a", "b") } }),
    objects: [namespace(`${name}-b`, { labels: { tier: "git" } }), settings, witness],
  }),
  "path-moves-to-another-folder": ({ to }) => ({
    app: { path: to("blue", "green") },
    files: {
      "blue/all.yaml": [deployment(), service()],
      "green/all.yaml": [deployment({ container: { image: "web:2" } }), settings],
    },
  }),
  "recursion-is-turned-off": ({ removed }) => ({
    app: { source: removed({ directory: { recurse: true } }) },
    objects: [settings],
    files: { "manifests/more/all.yaml": [claim()] },
  }),
  "replace-option-alone-starts-nothing": ({ added }) => ({
    app: { syncOptions: added(["Replace=true"]) },
    objects: [settings, deployment()],
  }),
  "manual-application-changes": ({ removed, trigger }) => ({
    app: { automated: false },
    objects: [trigger, removed(service())],
  }),
  "automation-is-paused-with-a-change": ({ added, trigger }) => ({
    app: { automated: { prune: true, enabled: added(false) } },
    objects: [trigger],
  }),
  "reconciling-is-skipped-from-now": ({ added, trigger }) => ({
    app: { metadata: added(annotated({ "skip-reconcile": "true" })) },
    objects: [trigger],
  }),
  "parent-repoints-its-child": ({ name, to }) => ({
    objects: [application(name, { name: `${name}-child`, path: to("blue", "green") })],
    files: {
      "blue/all.yaml": [configMap("colour", { is: "blue" })],
      "green/all.yaml": [configMap("colour", { is: "green" })],
    },
  }),
  "shared-object-is-taken-over": ({ name, added }) => ({
    // An automated owner would write the object back at once, and no snapshot would show the change.
    app: { automated: false },
    objects: [settings],
    roots: [application(name, { name: `${name}-b`, path: "b" })],
    files: { "b/all.yaml": [configMap("own"), added(configMap("settings", { key: "value", more: "1" }))] },
  }),
  "shared-object-fails-a-newcomer": ({ name, added }) => ({
    objects: [settings],
    roots: [
      added(application(name, { name: `${name}-b`, path: "b", syncOptions: ["FailOnSharedResource=true"] })),
    ],
    files: { "b/all.yaml": added([configMap("own"), settings]) },
  }),
  "guarded-claim-changes-application": ({ name, added, removed }) => ({
    objects: [settings, removed(claim({}, options("Prune=false")))],
    app: { automated: {} },
    roots: [application(name, { name: `${name}-b`, path: "b" })],
    files: { "b/all.yaml": [configMap("own"), witness, added(claim({}, options("Prune=false")))] },
  }),
};
