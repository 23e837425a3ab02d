import { edited, examples, object } from "./example.ts";
import { CLAIM_SPEC, DEPLOYMENT, TEMPLATE } from "./pods.ts";

const claim = (name, spec = CLAIM_SPEC) => [{ metadata: { name }, spec }];
const term = (operator, values, key = "app") => ({ matchExpressions: [{ key, operator, values }] });
const MOUNTS = "template.spec.containers[0].volumeMounts";

const STATEFUL_SET = edited(DEPLOYMENT, { kind: "StatefulSet", "spec.volumeClaimTemplates": claim("data") });
const JOB_SPEC = { template: edited(TEMPLATE, { "spec.restartPolicy": "Never" }) };
export const JOB = object("batch/v1", "Job", { spec: JOB_SPEC });
const CRON_JOB = object("batch/v1", "CronJob", {
  spec: { schedule: "0 0 * * *", jobTemplate: { spec: JOB_SPEC } },
});

// biome-ignore format: one example to a line
export const WORKLOAD_EXAMPLES = [
  ...examples(DEPLOYMENT, "spec.", [
    ["template.metadata.labels", { app: "site" }, { app: "web", tier: "site" }],
    ["template.metadata.labels", undefined, { app: "web" }],
    ["template.metadata.labels.version", "1.0+build", "1.0_build"],
    ["template.metadata.annotations", { "a/b/c": "" }, { "a/b.c": "" }],
    ["selector", undefined, { matchLabels: { app: "web" } }],
    ["selector", { matchLabels: {} }, term("Exists")],
    ["selector", term("In", ["site"]), term("In", ["site", "web"])],
    ["selector", term("NotIn", ["web"]), term("NotIn", ["web"], "tier")],
    ["selector", term("DoesNotExist"), term("DoesNotExist", [], "tier")],
    ["selector", term("Exists", [], "tier"), term("Exists", [])],
    ["selector", term("Exists", ["web"]), term("Exists", [])],
    ["selector", term("Equals", ["web"]), term("In", ["web"])],
    ["selector", term("In", ["web", "a b"]), term("In", ["web", ""])],
    ["replicas", -1, 0],
    ["revisionHistoryLimit", -1, 0],
    ["minReadySeconds", -1, 0],
    ["minReadySeconds", 600, 599, "progressDeadlineSeconds"],
    ["progressDeadlineSeconds", 0, 1],
    ["strategy", { type: "Rolling" }, { type: "Recreate" }],
    ["strategy", { type: "Recreate", rollingUpdate: {} }, { type: "Recreate", rollingUpdate: null }],
    ["strategy.rollingUpdate", { maxSurge: "0%", maxUnavailable: 0 }, { maxUnavailable: 0 }],
    ["strategy.rollingUpdate", { maxSurge: "1" }, { maxSurge: 1 }],
    ["strategy.rollingUpdate", { maxUnavailable: "101%" }, { maxSurge: "101%" }],
  ]),
  ...examples(edited(DEPLOYMENT, { kind: "ReplicaSet" }), "spec.", [["template.metadata.labels.app", "site", "web"]]),
  ...examples(edited(DEPLOYMENT, { kind: "DaemonSet" }), "spec.", [
    ["template.metadata.labels.app", "site", "web"],
    ["updateStrategy", { type: "Recreate" }, { type: "OnDelete", rollingUpdate: { maxUnavailable: 0 } }],
    ["updateStrategy.rollingUpdate", { maxSurge: 1 }, { maxSurge: 1, maxUnavailable: 0 }],
    ["updateStrategy.rollingUpdate", { maxUnavailable: 0 }, { maxSurge: 0 }],
  ]),
  ...examples(STATEFUL_SET, "", [["metadata.name", "a.b", "1-b"]]),
  ...examples(STATEFUL_SET, "spec.", [
    ["template.metadata.labels.app", "site", "web"],
    [MOUNTS, [{ name: "date", mountPath: "/a" }], [{ name: "data", mountPath: "/a" }]],
    ["template.spec.volumes", [{ name: "other", secret: {} }], [{ name: "data", secret: {} }]],
    ["volumeClaimTemplates", claim("data", { resources: CLAIM_SPEC.resources }), claim("data")],
    ["serviceName", "a.b", ""],
    ["podManagementPolicy", "Ordered", "Parallel"],
    ["persistentVolumeClaimRetentionPolicy", { whenDeleted: "Keep" }, { whenDeleted: "Retain" }],
    ["updateStrategy", { type: "Recreate" }, { type: "OnDelete" }],
    ["updateStrategy", { type: "OnDelete", rollingUpdate: { partition: 0 } }, { rollingUpdate: { partition: 0 } }],
    ["updateStrategy.rollingUpdate.partition", -1, 0],
  ]),
  ...examples(JOB, "", [["metadata.name", "a".repeat(64), "a".repeat(63)]]),
  ...examples(JOB, "spec.", [
    ["template.spec.restartPolicy", undefined, "OnFailure"],
    ["template.spec.restartPolicy", "Always", "Never"],
    [MOUNTS, [{ name: "a", mountPath: "/a" }], []],
    ["backoffLimit", -1, 0],
    ["completionMode", "indexed", "Indexed"],
    ["selector", { matchLabels: { app: "web" } }, {}],
  ]),
  ...examples(edited(JOB, { "spec.completionMode": "Indexed", "spec.parallelism": 2 }), "spec.", [["completions", undefined, 2]]),
  ...examples(edited(JOB, { "spec.podFailurePolicy": { rules: [] } }), "spec.", [["template.spec.restartPolicy", "OnFailure", "Never"]]),
  ...examples(edited(JOB, { "spec.manualSelector": true }), "spec.", [
    ["selector", undefined, { matchLabels: { app: "web" } }],
    ["selector", { matchLabels: { app: "site" } }, { matchLabels: { app: "web" } }, "template.metadata.labels"],
  ]),
  ...examples(CRON_JOB, "", [["metadata.name", "a".repeat(53), "a".repeat(52)]]),
  ...examples(CRON_JOB, "spec.", [
    ["schedule", undefined, "@midnight"],
    ["schedule", "0 0 0 * * *", " 0  0 * * ? "],
    ["schedule", "60 * * * *", "59 23 31 12 6"],
    ["schedule", "0 0 * * 7", "0 0 * JAN-dec sun,Sat"],
    ["schedule", "0 0 0 * *", "0 0 01 * *"],
    ["schedule", "0 22-2 * * *", "0 22-23,0-2 * * *"],
    ["schedule", "*/0 * * * *", "5/90 * * * *"],
    ["schedule", "0 0 L * *", "0 0 1, * *"],
    ["schedule", "@reboot", "@every 1h30m"],
    ["schedule", "@every 1d", "@every 1.5h"],
    ["schedule", "TZ=UTC 0 0 * * *", "0 0 * * *"],
    ["timeZone", "Europe/Berlim", "Etc/UTC"],
    ["concurrencyPolicy", "Skip", "Forbid"],
    ["failedJobsHistoryLimit", -1, 0],
    ["jobTemplate.spec.selector", {}, null],
    ["jobTemplate.spec.template.spec.restartPolicy", undefined, "OnFailure"],
    ["jobTemplate.spec.template.spec.containers[0].image", undefined, "a"],
  ]),
];
