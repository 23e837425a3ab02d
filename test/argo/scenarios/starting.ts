// Whether a sync starts, and what it leaves out.

import { annotated, configMap, deployment, job, object, options, secret } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const ignoring = (rule: Record<string, unknown>, ...syncOptions: string[]) => ({
  spec: { ignoreDifferences: [{ group: "apps", kind: "Deployment", ...rule }] },
  syncOptions,
});
const REPLICAS = { jsonPointers: ["/spec/replicas"] };
const IMAGES = { jqPathExpressions: [".spec.template.spec.containers[].image"] };
const RESPECT = "RespectIgnoreDifferences=true";
const BOTH = options("Force=true", "Replace=true");
const SELECTIVE = { syncOptions: ["ApplyOutOfSyncOnly=true"] };

export const starting: Theme = {
  "respelt-quantity-starts-nothing": ({ to }) => [
    deployment({ container: { resources: { limits: { memory: to("1024Mi", "1Gi") } } } }),
    configMap("bystander", undefined, BOTH),
  ],
  "spelt-out-default-starts-nothing": ({ added }) => [
    deployment({ spec: { revisionHistoryLimit: added(10) } }),
    configMap("bystander", undefined, BOTH),
  ],
  "dropped-default-starts-a-sync": ({ removed }) => [
    deployment({ spec: { revisionHistoryLimit: removed(10) } }),
    configMap("bystander", undefined, BOTH),
  ],
  "status-in-git-starts-nothing": ({ to }) => [{ ...deployment(), status: { replicas: to(1, 2) } }],
  "wave-alone-changes": ({ to }) => [
    configMap("settings", undefined, annotated({ "sync-wave": to("1", "2") })),
  ],
  "string-data-key-leaves-quietly": ({ removed }) => [
    secret({ stringData: { user: "someone", pass: removed("some-password") } }),
    configMap("bystander", undefined, BOTH),
  ],
  "ignored-by-jq-alone": ({ to }) => ({
    app: ignoring(IMAGES),
    objects: [deployment({ container: { image: to("web:1", "web:2") } })],
  }),
  "ignored-field-rides-along": ({ to, trigger }) => ({
    app: ignoring(REPLICAS),
    objects: [trigger, deployment({ spec: { replicas: to(2, 5) } })],
  }),
  "ignore-rule-names-another-object": ({ to }) => ({
    app: ignoring({ ...REPLICAS, name: "other" }, RESPECT),
    objects: [deployment({ spec: { replicas: to(2, 5) } })],
  }),
  "ignore-rule-with-wildcards": ({ to }) => ({
    app: ignoring({ group: "*", kind: "*", jsonPointers: ["/metadata/labels/build"] }),
    objects: [configMap("settings", undefined, { labels: { team: "a", build: to("1", "2") } })],
  }),
  "ignore-rule-leaves-with-the-change": ({ to, removed }) => ({
    app: removed(ignoring(REPLICAS, RESPECT)),
    objects: [deployment({ spec: { replicas: to(2, 5) } })],
  }),
  "respected-jq-keeps-the-image": ({ to }) => ({
    app: ignoring(IMAGES, RESPECT),
    objects: [deployment({ spec: { replicas: to(1, 2) }, container: { image: to("web:1", "web:2") } })],
  }),
  "respected-field-leaves-git": ({ to, removed }) => ({
    app: ignoring(REPLICAS, RESPECT),
    objects: [deployment({ spec: { replicas: removed(3) }, container: { image: to("web:1", "web:2") } })],
  }),
  "respected-field-is-new": ({ to, added }) => ({
    app: ignoring({ group: "", kind: "ConfigMap", jsonPointers: ["/data/extra"] }, RESPECT),
    objects: [configMap("settings", { version: to("1", "2"), extra: added("x") })],
  }),
  "respected-rule-avoids-a-refusal": ({ to, trigger }) => ({
    app: ignoring({ group: "batch", kind: "Job", ...IMAGES }, RESPECT),
    objects: [trigger, job({ container: { image: to("web:1", "web:2") } })],
  }),
  "selective-sync-spares-a-bystander": ({ trigger }) => ({
    app: SELECTIVE,
    objects: [trigger, configMap("bystander", undefined, BOTH), job({ metadata: options("Replace=true") })],
  }),
  "selective-sync-skips-ignored-field": ({ to, trigger }) => ({
    app: ignoring(REPLICAS, ...SELECTIVE.syncOptions),
    objects: [trigger, deployment({ spec: { replicas: to(2, 5) } })],
  }),
  "selective-sync-still-runs-hooks": ({ trigger }) => ({
    app: SELECTIVE,
    objects: [trigger, configMap("hook", undefined, annotated({ hook: "PreSync" }))],
  }),
  "stock-exclusion-of-a-lease": ({ added, trigger }) => [
    trigger,
    added(object("coordination.k8s.io/v1", "Lease", "leader", { spec: { holderIdentity: "one" } })),
  ],
};
