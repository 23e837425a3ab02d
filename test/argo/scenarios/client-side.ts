// Argo CD's default write: a three-way patch, as `kubectl apply` makes it.

import {
  configMap,
  cronJob,
  daemonSet,
  deployment,
  object,
  secret,
  service,
  statefulSet,
} from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const env = (...names: string[]) => names.map((name) => ({ name, value: name.toLowerCase() }));
const http = { httpGet: { path: "/", port: 80 } };
const spread = (whenUnsatisfiable: string) => ({ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable });
const dns = (protocol: string, targetPort = 53) => ({
  name: protocol.toLowerCase(),
  port: 53,
  protocol,
  targetPort,
});

export const clientSide: Theme = {
  "env-value-becomes-reference": ({ to }) => [
    deployment({
      container: {
        env: [
          { name: "POD", ...to({ value: "x" }, { valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }) },
        ],
      },
    }),
  ],
  "env-inserted-and-reordered": ({ to }) => [
    deployment({ container: { env: to(env("A", "B", "C"), env("C", "D", "A", "B")) } }),
  ],
  "env-twin-changes-value": ({ to }) => [
    deployment({ container: { env: [...env("A", "B"), { name: "A", value: to("second", "third") }] } }),
  ],
  "probe-changes-handler": ({ to }) => [
    deployment({ container: { readinessProbe: to(http, { tcpSocket: { port: 80 } }) } }),
  ],
  "mount-moves-to-another-path": ({ to }) => [
    deployment({
      container: { volumeMounts: [{ name: "cache", mountPath: to("/cache", "/var/cache") }] },
      pod: { volumes: [{ name: "cache", emptyDir: {} }] },
    }),
  ],
  "bare-volume-gets-a-secret": ({ added }) => [
    statefulSet({ pod: { volumes: [{ name: "keys", secret: added({ secretName: "keys" }) }] } }),
  ],
  "container-port-changes-protocol": ({ to }) => [
    deployment({ container: { ports: [{ containerPort: 514, protocol: to("TCP", "UDP") }] } }),
  ],
  "container-port-twin-leaves": ({ removed }) => [
    daemonSet({
      container: {
        ports: [
          { containerPort: 9100 },
          { containerPort: 514 },
          removed({ containerPort: 514, protocol: "UDP" }),
        ].filter(Boolean),
      },
    }),
  ],
  "service-twin-port-retargeted": ({ to }) => [service({ ports: [dns("TCP"), dns("UDP", to(53, 5353))] })],
  "spread-constraint-twin-comes": ({ to }) => [
    deployment({
      pod: {
        topologySpreadConstraints: to(
          [spread("DoNotSchedule")],
          [spread("DoNotSchedule"), spread("ScheduleAnyway")],
        ),
      },
    }),
  ],
  "tolerations-and-args-are-atomic": ({ to }) => [
    cronJob({
      container: { args: to(["--a", "--b", "--c"], ["--a", "--c", "--d", "--e"]) },
      pod: { tolerations: to(["gpu", "spot"], ["spot"]).map((key) => ({ key, operator: "Exists" })) },
    }),
  ],
  "null-resets-to-the-default": ({ to }) => [
    deployment({
      spec: { revisionHistoryLimit: to(3, null) },
      pod: { terminationGracePeriodSeconds: to(5, null) },
    }),
  ],
  "null-label-leaves": ({ to }) => [
    configMap("settings", undefined, { labels: { team: "a", tier: to("web", null) } }),
  ],
  "node-selector-emptied": ({ to }) => [deployment({ pod: { nodeSelector: to({ disk: "ssd" }, {}) } })],
  "limits-leave-requests-stay": ({ removed }) => [
    deployment({ container: { resources: { requests: { cpu: "100m" }, limits: removed({ cpu: 1 }) } } }),
  ],
  "pull-policy-sticks-after-latest": ({ to }) => [
    deployment({ container: { image: to("web:latest", "web:2") } }),
  ],
  "target-port-sticks-to-its-item": ({ to }) => [service({ ports: [{ name: "http", port: to(80, 8080) }] })],
  "recreate-becomes-rolling": ({ removed }) => [
    deployment({ spec: { strategy: removed({ type: "Recreate" }) } }),
  ],
  "tuned-rolling-becomes-recreate": ({ to }) => [
    deployment({ spec: { strategy: to({ rollingUpdate: { maxSurge: 2 } }, { type: "Recreate" }) } }),
  ],
  "service-becomes-external-name": ({ to }) => [
    service(to({}, { type: "ExternalName", externalName: "db.example.test", selector: undefined })),
  ],
  "load-balancer-becomes-internal": ({ to }) => [
    service(to({ type: "LoadBalancer", externalTrafficPolicy: "Local" }, { type: "ClusterIP" })),
  ],
  "session-affinity-leaves": ({ removed }) => [service({ sessionAffinity: removed("ClientIP") })],
  "secret-key-moves-to-string-data": ({ to }) => [
    secret(
      to(
        { data: { user: "YWRtaW4=", pass: "b2xkLXBhc3M=" } },
        { data: { user: "YWRtaW4=" }, stringData: { pass: "new-pass" } },
      ),
    ),
  ],
  "string-data-key-renamed": ({ to }) => [secret({ stringData: { [to("old", "new")]: "some-password" } })],
  "budget-switches-its-bound": ({ to }) => [
    object("policy/v1", "PodDisruptionBudget", "web", {
      spec: {
        selector: { matchLabels: to({ app: "web", tier: "a" }, { app: "web" }) },
        ...to({ minAvailable: 1 }, { maxUnavailable: "25%" }),
      },
    }),
  ],
  "policy-types-stick": ({ removed }) => [
    object("networking.k8s.io/v1", "NetworkPolicy", "web", {
      spec: { podSelector: {}, ingress: [{}], egress: removed([{ ports: [{ port: 53 }] }]) },
    }),
  ],
  "large-config-map-arrives": ({ added, trigger }) => [
    trigger,
    added(configMap("large", { text: "x".repeat(270_000) })),
  ],
};
