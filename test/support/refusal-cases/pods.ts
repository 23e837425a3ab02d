import { edited, examples, object } from "./example.ts";

const labels = { app: "web" };
const web = { name: "web", image: "web:1" };

export const TEMPLATE = { metadata: { labels }, spec: { containers: [web] } };
export const DEPLOYMENT = object("apps/v1", "Deployment", {
  spec: { selector: { matchLabels: labels }, template: TEMPLATE },
});
export const CLAIM_SPEC = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

const POD = "spec.template.spec.";
const CONTAINER = `${POD}containers[0].`;
const MOUNTING = edited(DEPLOYMENT, {
  [`${POD}volumes`]: [{ name: "data", emptyDir: {} }],
  [`${CONTAINER}volumeMounts`]: [{ name: "data", mountPath: "/data" }],
});

const exec = { exec: { command: ["true"] } };
const variable = (valueFrom) => [{ name: "A", valueFrom }];
const gpus = (requests, limits) => ({
  requests: { "example.com/gpu": requests },
  limits: { "example.com/gpu": limits },
});
const volume = (source) => [{ name: "data", ...source }];
const file = (item) => volume({ configMap: { name: "a", items: [item] } });
const nodeTerm = (term) => ({ nodeSelectorTerms: [{ matchExpressions: [term] }] });
const spread = (rest) => [{ maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", ...rest }];
const MUST = "requiredDuringSchedulingIgnoredDuringExecution";
const SHOULD = "preferredDuringSchedulingIgnoredDuringExecution";

// biome-ignore format: one example to a line
export const POD_EXAMPLES = [
  ...examples(DEPLOYMENT, CONTAINER, [
    ["name", undefined, "a"],
    ["name", "web.app", "1-web"],
    ["image", "", " "],
    ["imagePullPolicy", "always", "Always"],
    ["terminationMessagePolicy", "Logs", "FallbackToLogsOnError"],
    ["ports", [{ containerPort: 65536 }], [{ containerPort: 65535 }]],
    ["ports", [{ containerPort: 0 }], [{ containerPort: 1, hostPort: 0 }]],
    ["ports", [{ containerPort: 80, hostPort: 70000 }], [{ containerPort: 80, hostPort: 7000 }]],
    ["ports", [{ containerPort: 80, protocol: "tcp" }], [{ containerPort: 80, protocol: "SCTP" }]],
    ["ports", [{ containerPort: 80, name: "http-metrics-api" }], [{ containerPort: 80, name: "http-metrics-ap" }]],
    ["ports", [{ containerPort: 80, name: "80" }], [{ containerPort: 80, name: "80-a" }]],
    ["ports", [{ containerPort: 80, name: "a" }, { containerPort: 81, name: "a" }], [{ containerPort: 80 }, { containerPort: 80 }]],
    ["env", [{ value: "a" }], [{ name: "A" }, { name: "A" }]],
    ["env", [{ name: "A=B" }], [{ name: "1 a:b" }]],
    ["env", [{ name: "A", value: "a", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }], [{ name: "A", value: "", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }]],
    ["env", variable({}), variable(null)],
    ["env", variable({ secretKeyRef: { name: "a", key: "a" }, configMapKeyRef: { name: "a", key: "a" } }), variable({ secretKeyRef: { name: "a", key: "a" }, configMapKeyRef: null })],
    ["env", variable({ fieldRef: { fieldPath: "metadata.labels.app" } }), variable({ fieldRef: { fieldPath: "metadata.labels['app']" } })],
    ["env", variable({ resourceFieldRef: {} }), variable({ resourceFieldRef: { resource: "limits.cpu" } })],
    ["env", variable({ secretKeyRef: { name: "a" } }), variable({ secretKeyRef: { name: "a", key: ".A_b" } })],
    ["env", variable({ secretKeyRef: { name: "a", key: "a/b" } }), variable({ secretKeyRef: { name: "a", key: "a..b" } })],
    ["env", variable({ configMapKeyRef: { name: "a_b", key: "a" } }), variable({ configMapKeyRef: { name: "a.b", key: "a" } })],
    ["envFrom", [{ prefix: "A" }], [{ prefix: "A", secretRef: { name: "a" } }]],
    ["envFrom", [{ secretRef: { name: "a" }, configMapRef: { name: "a" } }], [{ secretRef: { name: "a" } }, { configMapRef: { name: "a" } }]],
    ["envFrom", [{ secretRef: { name: "-a" } }], [{ secretRef: { name: "a-" } }]],
    ["resources", { requests: { memory: "1025Mi" }, limits: { memory: "1Gi" } }, { requests: { memory: "1024Mi" }, limits: { memory: "1Gi" } }],
    ["resources", { requests: { cpu: 1 }, limits: { cpu: "999m" } }, { requests: { cpu: "0.0009" }, limits: { cpu: "0.0001" } }],
    ["resources", { requests: { cpu: -1 } }, { requests: { cpu: 0 } }],
    ["resources", { limits: { mem: "1Gi" } }, { limits: { "ephemeral-storage": "1Gi" } }],
    ["resources", gpus(1, 2), gpus(2, 2)],
    ["resources", gpus(1, undefined), gpus(undefined, 1)],
    ["resources", gpus(undefined, "500m"), gpus(undefined, "1000m")],
    ["livenessProbe", { periodSeconds: 5 }, { periodSeconds: 0, ...exec }],
    ["livenessProbe", { ...exec, tcpSocket: { port: 80 } }, { ...exec, tcpSocket: null }],
    ["livenessProbe", { ...exec, successThreshold: 2 }, { ...exec, successThreshold: 0 }],
    ["startupProbe", { ...exec, failureThreshold: -1 }, { ...exec, failureThreshold: 0 }],
    ["readinessProbe", { ...exec, terminationGracePeriodSeconds: 5 }, { ...exec, successThreshold: 2 }],
    ["readinessProbe", { exec: {} }, exec],
    ["readinessProbe", { httpGet: { path: "/" } }, { httpGet: { port: "unlisted" } }],
    ["readinessProbe", { httpGet: { port: "8080" } }, { httpGet: { port: 8080 } }],
    ["readinessProbe", { httpGet: { port: 80, scheme: "https" } }, { httpGet: { port: 80, scheme: "HTTPS" } }],
    ["readinessProbe", { tcpSocket: { port: 0 } }, { tcpSocket: { port: 1 } }],
    ["readinessProbe", { grpc: {} }, { grpc: { port: 9000 } }],
    ["lifecycle", { preStop: {} }, { preStop: { sleep: { seconds: 5 } } }],
    ["securityContext", { runAsUser: -1 }, { runAsUser: 0 }],
    ["securityContext", { privileged: true, allowPrivilegeEscalation: false }, { privileged: false, allowPrivilegeEscalation: false }],
    ["securityContext", { seccompProfile: { type: "runtime/default" } }, { seccompProfile: { type: "RuntimeDefault" } }],
    ["securityContext", { seccompProfile: { type: "Localhost" } }, { seccompProfile: { type: "Localhost", localhostProfile: "a.json" } }],
  ]),
  ...examples(MOUNTING, CONTAINER, [
    ["volumeMounts[0].name", "date", "data"],
    ["volumeMounts[0].mountPath", "", "relative"],
    ["volumeMounts[0].subPath", "/a", "a/"],
    ["volumeMounts[0].subPath", "../a", "..a"],
    ["volumeMounts[0].mountPropagation", "Shared", "HostToContainer"],
    ["volumeMounts", [{ name: "data", mountPath: "/a", subPath: "a", subPathExpr: "a" }], [{ name: "data", mountPath: "/a", subPath: "", subPathExpr: "a" }]],
    ["volumeMounts[1]", { name: "data", mountPath: "/data" }, { name: "data", mountPath: "/data/" }],
    ["volumeDevices", [{ name: "disk", devicePath: "/dev/a" }], []],
  ]),
  ...examples(DEPLOYMENT, POD, [
    ["containers", [], [web]],
    ["containers[1]", web, { ...web, name: "other" }],
    ["initContainers", [web], [{ ...web, name: "init" }]],
    ["initContainers", [{ ...web, name: "init", readinessProbe: exec }], [{ ...web, name: "init", readinessProbe: exec, restartPolicy: "Always" }]],
    ["initContainers", [{ ...web, name: "init", volumeMounts: [{ name: "a", mountPath: "/a" }] }], [{ ...web, name: "init", volumeMounts: [] }]],
    ["restartPolicy", "Never", "Always"],
    ["activeDeadlineSeconds", 60, null],
    ["volumes", [{ name: "tls.crt" }], [{ name: "tls-crt" }]],
    ["volumes", [{ name: "a" }, { name: "a" }], [{ name: "a" }, { name: "b" }]],
    ["volumes", volume({ emptyDir: {}, secret: { secretName: "a" } }), volume({ emptyDir: null, secret: { secretName: "a" } })],
    ["volumes", volume({ secret: { name: "a" } }), volume({ secret: { secretName: "Not_Checked" } })],
    ["volumes", volume({ configMap: {} }), volume({ configMap: { name: "a" }, defaultMode: 420 })],
    ["volumes", volume({ persistentVolumeClaim: {} }), volume({ persistentVolumeClaim: { claimName: "a" } })],
    ["volumes", volume({ hostPath: { path: "/a", type: "Dir" } }), volume({ hostPath: { path: "/a", type: "" } })],
    ["volumes", volume({ nfs: { path: "/a" } }), volume({ nfs: { path: "/a", server: "a" } })],
    ["volumes", volume({ csi: {} }), volume({ csi: { driver: "a.example" } })],
    ["volumes", volume({ ephemeral: { volumeClaimTemplate: { spec: {} } } }), volume({ ephemeral: { volumeClaimTemplate: { spec: CLAIM_SPEC } } })],
    ["volumes", volume({ configMap: { name: "a", defaultMode: 644 } }), volume({ configMap: { name: "a", defaultMode: 0o777 } })],
    ["volumes", file({ key: "a" }), file({ key: "a", path: "a" })],
    ["volumes", file({ key: "a", path: "/a" }), file({ key: "a", path: "a/b" })],
    ["serviceAccountName", "Web", "web.app"],
    ["priorityClassName", "very_high", "very-high"],
    ["hostname", "a.b", "a-b"],
    ["dnsPolicy", "Cluster", "Default"],
    ["dnsPolicy", "None", "ClusterFirst", "dnsConfig"],
    ["dnsConfig", { nameservers: ["dns.example"] }, { nameservers: ["2001:db8::1"] }],
    ["hostAliases", [{ ip: "10.0.0.256", hostnames: ["a"] }], [{ ip: "010.0.0.255", hostnames: ["a"] }]],
    ["securityContext", { fsGroup: -1 }, { fsGroup: 0 }],
    ["securityContext", { fsGroupChangePolicy: "Never" }, { fsGroupChangePolicy: "OnRootMismatch" }],
    ["nodeSelector", { pool: "a b" }, { pool: "" }],
    ["tolerations", [{ key: "a", operator: "In" }], [{ key: "a" }]],
    ["tolerations", [{ key: "a", operator: "Exists", value: "b" }], [{ key: "a", operator: "Exists", value: "" }]],
    ["tolerations", [{ effect: "NoSchedule" }], [{ effect: "NoSchedule", operator: "Exists" }]],
    ["tolerations", [{ key: "a=b" }], [{ key: "a", value: "b" }]],
    ["tolerations", [{ key: "a", value: "b:NoSchedule" }], [{ key: "a", value: "b", effect: "NoSchedule" }]],
    ["tolerations", [{ key: "a", effect: "NO_SCHEDULE" }], [{ key: "a", effect: "" }]],
    ["tolerations", [{ key: "a", effect: "NoSchedule", tolerationSeconds: 0 }], [{ key: "a", effect: "NoExecute", tolerationSeconds: 0 }]],
    [`affinity.nodeAffinity.${MUST}`, { nodeSelectorTerms: [] }, { nodeSelectorTerms: [{}] }],
    [`affinity.nodeAffinity.${MUST}`, nodeTerm({ key: "a", operator: "Equal", values: ["1"] }), nodeTerm({ key: "a", operator: "Gt", values: ["1"] })],
    [`affinity.nodeAffinity.${MUST}`, nodeTerm({ key: "a", operator: "In" }), nodeTerm({ key: "a", operator: "Exists" })],
    [`affinity.nodeAffinity.${SHOULD}`, [{ weight: 101, preference: {} }], [{ weight: 100, preference: {} }]],
    [`affinity.podAntiAffinity.${MUST}`, [{ labelSelector: {} }], [{ topologyKey: "zone" }]],
    [`affinity.podAffinity.${SHOULD}`, [{ podAffinityTerm: { topologyKey: "zone" } }], [{ weight: 1, podAffinityTerm: { topologyKey: "zone" } }]],
    ["topologySpreadConstraints", spread({ maxSkew: 0 }), spread({})],
    ["topologySpreadConstraints", spread({ topologyKey: "" }), spread({ topologyKey: "not checked" })],
    ["topologySpreadConstraints", spread({ whenUnsatisfiable: "Ignore" }), spread({ whenUnsatisfiable: "ScheduleAnyway" })],
  ]),
  ...examples(edited(DEPLOYMENT, { [`${POD}hostNetwork`]: true }), CONTAINER, [
    ["ports", [{ containerPort: 80, hostPort: 81 }], [{ containerPort: 80 }]],
  ]),
  ...examples(object("v1", "Pod", { spec: TEMPLATE.spec }), "spec.", [
    ["restartPolicy", "Once", "Never"],
    ["containers[0].volumeMounts", [{ name: "a", mountPath: "/a" }], []],
  ]),
];
