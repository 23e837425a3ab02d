// No kubelet runs here, so the hooks are objects that are done as soon as they exist.

import { annotated, CASCADES, configMap, object, secret } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const hook = (phase: string, policy?: string) => annotated({ hook: phase, "hook-delete-policy": policy });
const helmHook = (phase: string) => ({ annotations: { "helm.sh/hook": phase } });
const frozen = (value: string, metadata?: Record<string, unknown>) =>
  object("v1", "ConfigMap", "frozen", { immutable: true, data: { value } }, metadata);

export const hooks: Theme = {
  "hooks-of-each-phase-run-again": ({ trigger }) => [
    trigger,
    ...["PreSync", "Sync", "PostSync", "SyncFail", "PostDelete"].map((phase) =>
      configMap(phase.toLowerCase(), undefined, hook(phase)),
    ),
  ],
  "hook-arrives-alone": ({ added }) => [
    configMap("settings"),
    added(configMap("hook", undefined, hook("PostSync"))),
  ],
  "hook-is-immutable-and-changes": ({ to, trigger }) => [trigger, frozen(to("1", "2"), hook("PreSync"))],
  "hook-is-deleted-on-success": ({ trigger }) => [
    trigger,
    configMap("hook", undefined, hook("PreSync", "HookSucceeded")),
  ],
  "hook-with-generated-name": ({ trigger }) => [
    trigger,
    configMap("", undefined, { ...hook("PostSync"), name: undefined, generateName: "notify-" }),
  ],
  "hook-runs-when-the-sync-fails": ({ to }) => [
    frozen(to("1", "2")),
    configMap("alarm", undefined, hook("SyncFail")),
  ],
  "hook-leaves-beside-a-change": ({ removed, trigger }) => [
    trigger,
    removed(configMap("hook", undefined, hook("PreSync"))),
  ],
  "object-becomes-a-hook": ({ added, trigger }) => [
    trigger,
    configMap("settings", undefined, added(hook("PreSync"))),
  ],
  "hook-becomes-an-object": ({ removed, trigger }) => [
    trigger,
    configMap("settings", undefined, removed(hook("PreSync"))),
  ],
  "object-becomes-skipped": ({ added, to, trigger }) => [
    trigger,
    configMap("settings", { version: to("1", "2") }, added(hook("Skip"))),
  ],
  "helm-install-hook-runs-every-time": ({ trigger }) => [
    trigger,
    secret({ stringData: { pass: "some-password" } }, helmHook("pre-install")),
  ],
  "helm-test-and-rollback-never-run": ({ added, trigger }) => [
    trigger,
    ...["test", "post-rollback"].map((phase) => added(configMap(phase, undefined, helmHook(phase)))),
  ],
  "helm-crd-install-is-no-hook": ({ to }) => [
    configMap("settings", { version: to("1", "2") }, helmHook("crd-install")),
  ],
  "argo-hook-overrides-helm-hook": ({ trigger }) => [
    trigger,
    configMap("hook", undefined, {
      annotations: { ...helmHook("test").annotations, ...hook("PostSync").annotations },
    }),
  ],
  "hook-goes-with-its-application": ({ to }) => ({
    app: to({ metadata: CASCADES }, false as const),
    objects: [configMap("settings"), configMap("hook", undefined, hook("PreSync"))],
  }),
};
