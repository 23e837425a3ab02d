// What the API server refuses, and what only looks as if it would.

import { configMap, cronJob, deployment, job, object, options, secret, service } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

export const validation: Theme = {
  "invalid-mount-loses-its-volume": ({ removed }) => [
    deployment({
      container: { volumeMounts: [{ name: "cache", mountPath: "/cache" }] },
      pod: { volumes: removed([{ name: "cache", emptyDir: {} }]) },
    }),
  ],
  "invalid-limit-falls-below-request": ({ to }) => [
    cronJob({
      container: { resources: { requests: { memory: "1Gi" }, limits: { memory: to("2Gi", "1000Mi") } } },
    }),
  ],
  "invalid-second-port-has-no-name": ({ to }) => [
    service({ ports: to([80], [80, 443]).map((port) => ({ port })) }),
  ],
  "invalid-port-name-is-too-long": ({ to }) => [
    deployment({ container: { ports: [{ name: to("http", "http-management-ui"), containerPort: 80 }] } }),
  ],
  "invalid-label-value": ({ to }) => [
    configMap("settings", undefined, { labels: { version: to("1.0", "1.1+build") } }),
  ],
  "invalid-name-has-capitals": ({ added, trigger }) => [trigger, added(configMap("Settings"))],
  "invalid-job-restarts-always": ({ added, trigger }) => [
    trigger,
    added(job({ pod: { restartPolicy: undefined } })),
  ],
  "invalid-schedule": ({ to }) => [cronJob({ spec: { schedule: to("0 3 * * *", "0 25 * * *") } })],
  "invalid-number-in-config-map": ({ to }) => [configMap("settings", { port: to("80", 8080) })],
  "invalid-tls-secret-lacks-its-key": ({ added, trigger }) => [
    trigger,
    added(secret({ type: "kubernetes.io/tls", stringData: { "tls.crt": "a certificate" } })),
  ],
  "invalid-object-with-force": ({ to }) => [
    deployment({ metadata: options("Force=true"), spec: { replicas: to(1, -1) } }),
  ],
  "misspelt-field-beside-a-change": ({ added, to }) => [
    deployment({ container: { image: to("web:1", "web:2"), imagePulPolicy: added("Always") } }),
  ],
  "unserved-cron-job-version": ({ added, trigger }) => [
    trigger,
    added({ ...cronJob(), apiVersion: "batch/v1beta1" }),
  ],
  "unserved-pod-security-policy": ({ name, added, trigger }) => [
    trigger,
    added(object("policy/v1beta1", "PodSecurityPolicy", name, { spec: { privileged: false } })),
  ],
  "valid-request-equals-its-limit": ({ to }) => [
    deployment({
      container: { resources: { requests: { cpu: to("100m", "1500m") }, limits: { cpu: 1.5 } } },
    }),
  ],
};
