// Replace=true, Force=true, and fields that cannot change.

import {
  claim,
  claimSpec,
  configMap,
  daemonSet,
  deployment,
  job,
  namespace,
  object,
  options,
  secret,
  service,
  statefulSet,
  witness,
} from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const REPLACE = options("Replace=true");
const FORCE = options("Force=true");
const BOTH = options("Force=true", "Replace=true");

export const replacing: Theme = {
  "replace-resets-a-sticky-default": ({ to }) => [
    deployment({ metadata: REPLACE, container: { image: to("web:latest", "web:2") } }),
  ],
  "replace-keeps-twin-ports-apart": ({ to }) => [
    service(
      {
        ports: to(["TCP"], ["TCP", "UDP"]).map((protocol) => ({
          name: protocol.toLowerCase(),
          port: 53,
          protocol,
        })),
      },
      REPLACE,
    ),
  ],
  "replace-drops-string-data-key": ({ removed, trigger }) => [
    trigger,
    secret({ stringData: { user: "someone", pass: removed("some-password") } }, REPLACE),
  ],
  "replace-of-all-meets-a-job": ({ trigger }) => ({
    app: { syncOptions: ["Replace=true"] },
    objects: [trigger, job(), service()],
  }),
  "replace-of-all-spares-a-service": ({ trigger }) => ({
    app: { syncOptions: ["Replace=true"] },
    objects: [trigger, service({ type: "NodePort" })],
  }),
  "replace-meets-a-bound-claim": ({ name, trigger }) => [
    trigger,
    claim({ storageClassName: name }, REPLACE),
    object("v1", "PersistentVolume", name, {
      spec: {
        storageClassName: name,
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        csi: { driver: "disk.example.test", volumeHandle: "one" },
      },
    }),
  ],
  "replace-misses-a-removed-key": ({ removed }) => [
    configMap("settings", { a: "1", b: removed("2") }, REPLACE),
    witness,
  ],
  "replace-wins-over-server-side": ({ added }) => ({
    app: { syncOptions: ["ServerSideApply=true"] },
    objects: [deployment({ metadata: REPLACE, spec: { strategy: added({ type: "Recreate" }) } })],
  }),
  "force-updates-what-it-can": ({ to }) => [
    deployment({ metadata: FORCE, container: { image: to("web:1", "web:2") } }),
  ],
  "force-recreates-a-job": ({ to }) => [job({ metadata: FORCE, container: { image: to("web:1", "web:2") } })],
  "force-arrives-with-the-change": ({ to, added }) => [
    object("v1", "ConfigMap", "frozen", { immutable: true, data: { a: to("1", "2") } }, added(FORCE)),
  ],
  "force-in-app-options-does-nothing": ({ to }) => ({
    app: { syncOptions: ["Force=true"] },
    objects: [job({ container: { image: to("web:1", "web:2") } })],
  }),
  "force-with-replace-from-the-app": ({ trigger }) => ({
    app: { syncOptions: ["Replace=true"] },
    objects: [trigger, configMap("bystander", undefined, FORCE)],
  }),
  "both-recreate-for-a-small-change": ({ to }) => [
    deployment({ metadata: BOTH, spec: { replicas: to(1, 2) } }),
  ],
  "both-recreate-an-unchanged-claim": ({ trigger }) => [trigger, claim({}, BOTH)],
  "both-count-once-more-as-they-leave": ({ removed }) => [configMap("settings", undefined, removed(BOTH))],
  "both-spare-a-namespace": ({ name, to }) => [
    namespace(`${name}-b`, { ...BOTH, labels: { tier: to("a", "b") } }),
  ],
  "immutable-secret-changes": ({ to, trigger }) => [
    trigger,
    secret({ immutable: true, stringData: { pass: to("first-password", "second-password") } }),
  ],
  "immutable-claim-template-grows": ({ to }) => [
    statefulSet({
      spec: { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec(to("1Gi", "2Gi")) }] },
    }),
  ],
  "immutable-daemon-set-selector": ({ to }) => [
    daemonSet({ labels: to({ app: "web" }, { app: "web", tier: "a" }) }),
  ],
  "immutable-claim-access-mode": ({ to }) => [claim({ accessModes: [to("ReadWriteOnce", "ReadWriteMany")] })],
  "immutable-storage-class-parameters": ({ name, to }) => [
    object("storage.k8s.io/v1", "StorageClass", name, {
      provisioner: "example.test/disk",
      parameters: { type: to("hdd", "ssd") },
    }),
  ],
  "mutable-parts-of-a-job": ({ to, added }) => [
    job({ spec: { parallelism: to(1, 3), completions: 6, activeDeadlineSeconds: added(600) } }),
  ],
  "headless-service-drops-none": ({ removed }) => [service({ clusterIP: removed("None") }), witness],
};
