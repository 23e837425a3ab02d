import { edited, examples, object } from "./example.ts";
import { CLAIM_SPEC } from "./pods.ts";

const RBAC = "rbac.authorization.k8s.io";
const backend = { service: { name: "web", port: { number: 80 } } };

export const SERVICE = object("v1", "Service", { spec: { ports: [{ port: 80 }] } });
export const CONFIG_MAP = object("v1", "ConfigMap", { data: { a: "b" } });
const serviceOf = (type) => edited(SERVICE, { "spec.type": type });
const secretOf = (type) => object("v1", "Secret", { type });
const INGRESS = object("networking.k8s.io/v1", "Ingress", {
  spec: {
    ingressClassName: "nginx",
    rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
  },
});
const AUTOSCALER = object("autoscaling/v2", "HorizontalPodAutoscaler", {
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 3 },
});
const VOLUME = object(
  "v1",
  "PersistentVolume",
  { spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/a" } } },
  "",
);
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
const binding = {
  roleRef: { kind: "ClusterRole", name: "view" },
  subjects: [{ kind: "ServiceAccount", name: "a", namespace: "a" }],
};

const cpu = (target) => [{ type: "Resource", resource: { name: "cpu", target } }];
const measured = (type, target, metric = { name: "a" }) => [
  { type, [type.toLowerCase()]: { metric, target } },
];
const average = { type: "AverageValue", averageValue: 1 };
const policy = (rest) => ({ policies: [{ type: "Pods", value: 1, periodSeconds: 60, ...rest }] });
const PATH = "rules[0].http.paths[0]";

// biome-ignore format: one example to a line
export const OTHER_EXAMPLES = [
  ...examples(CONFIG_MAP, "metadata.", [
    ["name", "my_config", "my.config"],
    ["name", "a".repeat(254), "a".repeat(253)],
    ["name", "a.-b", "a-b.c"],
    ["labels", { version: "a".repeat(64) }, { version: "a".repeat(63) }],
    ["labels", { branch: "feature/a" }, { "feature/a": "" }],
    ["labels", { version: "1.0-" }, { version: "1.0-A" }],
    ["labels", { "Example.com/a": "b" }, { "example.com/A": "b" }],
    ["annotations", { "my note": "" }, { "Example.com/note": "any text / at all" }],
    ["annotations", { a: "a".repeat(256 * 1024) }, { a: "a".repeat(256 * 1024 - 1) }],
    ["finalizers", ["example.com/a b"], ["example.com/a-b"]],
  ]),
  ...examples(edited(CONFIG_MAP, { "metadata.name": undefined }), "metadata.", [["generateName", "Run-", "run-"]]),
  ...examples(object("v1", "Namespace", {}, ""), "metadata.", [["name", "a.b", "a-b"]]),
  ...examples(CONFIG_MAP, "", [
    ["data", { "conf/a": "" }, { ".Conf_a": "" }],
    ["data", { a: "a".repeat(2 ** 20 + 1) }, { a: "a".repeat(2 ** 20) }],
    ["binaryData", { a: "" }, { b: "" }],
  ]),
  ...examples(secretOf("Opaque"), "", [["stringData", { "..a": "" }, { ".a": "" }]]),
  ...examples(secretOf("kubernetes.io/tls"), "", [["stringData", { "tls.crt": "" }, { "tls.crt": "", "tls.key": "" }, "data"]]),
  ...examples(secretOf("kubernetes.io/dockerconfigjson"), "", [["data", { "config.json": "e30=" }, { ".dockerconfigjson": "e30=" }]]),
  ...examples(secretOf("kubernetes.io/dockercfg"), "", [["data", {}, { ".dockercfg": "e30=" }]]),
  ...examples(secretOf("kubernetes.io/ssh-auth"), "", [["data", { key: "e30=" }, { "ssh-privatekey": "e30=" }]]),
  ...examples(secretOf("kubernetes.io/basic-auth"), "", [["data", { user: "" }, { password: "" }]]),
  ...examples(secretOf("kubernetes.io/service-account-token"), "metadata.", [["annotations", {}, { "kubernetes.io/service-account.name": "a" }]]),

  ...examples(SERVICE, "metadata.", [["name", "web.app", "web-app"]]),
  ...examples(SERVICE, "", [["spec", {}, { clusterIP: "None" }]]),
  ...examples(SERVICE, "spec.", [
    ["type", "Headless", "ClusterIP"],
    ["ports", [{ targetPort: 80 }], [{ port: 80, targetPort: 0 }]],
    ["ports[0].port", 65536, 65535],
    ["ports[0].protocol", "HTTP", "UDP"],
    ["ports[0].name", "HTTP", "longer-than-fifteen-characters"],
    ["ports[0].targetPort", "8080", 8080],
    ["ports[0].targetPort", 65536, ""],
    ["ports[0].targetPort", "http_api", "http-api"],
    ["ports[0].nodePort", 30080, 0],
    ["ports", [{ port: 80, name: "a" }, { port: 81 }], [{ port: 80, name: "a" }, { port: 81, name: "b" }]],
    ["ports", [{ port: 80, name: "a" }, { port: 81, name: "a" }], [{ port: 80, name: "a" }, { port: 81, name: "b" }]],
    ["ports", [{ port: 53, name: "a" }, { port: 53, name: "b", protocol: "TCP" }], [{ port: 53, name: "a" }, { port: 53, name: "b", protocol: "UDP" }]],
    ["selector", { app: "a b" }, { app: "" }],
    ["clusterIP", "none", "None"],
    ["sessionAffinity", "Cookie", "ClientIP"],
    ["externalIPs", ["a.example"], ["192.0.2.1"]],
    ["externalTrafficPolicy", "Local", ""],
    ["internalTrafficPolicy", "local", "Local"],
    ["ipFamilyPolicy", "DualStack", "PreferDualStack"],
    ["loadBalancerSourceRanges", ["10.0.0.0/8"], []],
    ["loadBalancerClass", "example.com/a", null],
    ["allocateLoadBalancerNodePorts", false, null],
  ]),
  ...examples(edited(SERVICE, { "spec.externalIPs": ["192.0.2.1"] }), "spec.", [["externalTrafficPolicy", "local", "Local"]]),
  ...examples(serviceOf("NodePort"), "spec.", [
    ["clusterIP", "None", ""],
    ["ports[0].nodePort", 70000, 30080],
    ["ports", [{ port: 80, name: "a", nodePort: 30080 }, { port: 81, name: "b", nodePort: 30080 }], [{ port: 80, name: "a", nodePort: 30080 }, { port: 80, name: "b", nodePort: 30080, protocol: "UDP" }]],
  ]),
  ...examples(serviceOf("LoadBalancer"), "spec.", [["loadBalancerSourceRanges", ["10.0.0.1"], [" 10.0.0.1/8 "]]]),
  ...examples(serviceOf("ExternalName"), "spec.", [
    ["externalName", undefined, "db.example"],
    ["externalName", "https://db.example", "db.example."],
  ]),
  ...examples(edited(serviceOf("ExternalName"), { "spec.externalName": "db.example" }), "spec.", [["clusterIP", "None", ""]]),

  ...examples(INGRESS, "", [
    ["spec", {}, { defaultBackend: backend }],
    ["metadata.annotations", { "kubernetes.io/ingress.class": "alb" }, { "kubernetes.io/ingress.class": "nginx" }],
  ]),
  ...examples(INGRESS, "spec.", [
    ["ingressClassName", "Nginx", "nginx.internal"],
    ["rules[0].host", "a.example:443", "*.a.example"],
    ["rules[0].host", "*", ""],
    ["rules[0].host", "192.0.2.1", "192.0.2.1.example"],
    ["rules[0].http", { paths: [] }, null],
    ["tls", [{ hosts: ["A.example"] }], [{ hosts: ["*.example"] }]],
    ["tls", [{ secretName: "*.example" }], [{ secretName: "all.example" }]],
    [`${PATH}.pathType`, undefined, "Exact"],
    [`${PATH}.pathType`, "Regex", "ImplementationSpecific"],
    [`${PATH}.path`, "api", "/api/*"],
    [`${PATH}.path`, "/a//b", "/a/.b"],
    [PATH, { pathType: "Prefix", backend }, { pathType: "ImplementationSpecific", backend }],
    [`${PATH}.backend`, { serviceName: "web", servicePort: 80 }, { resource: { kind: "Bucket", name: "a" } }],
    [`${PATH}.backend.service.name`, "web.shop", "web-shop"],
    [`${PATH}.backend.service.port`, {}, { name: "use-annotation" }],
    [`${PATH}.backend.service.port`, { name: "a", number: 80 }, { name: "a", number: 0 }],
    [`${PATH}.backend.service.port`, { number: 65536 }, { number: 65535 }],
  ]),
  ...examples(object("networking.k8s.io/v1", "NetworkPolicy", { spec: {} }), "spec.", [
    ["podSelector", { matchLabels: { app: "*" } }, {}],
    ["policyTypes", ["ingress"], ["Ingress"]],
    ["ingress", [{ from: [{}] }], [{ from: [{ podSelector: {} }] }]],
    ["ingress", [{ from: [{ podSelector: {}, ipBlock: { cidr: "::/0" } }] }], [{ from: [{ podSelector: {}, namespaceSelector: {} }] }]],
    ["egress", [{ to: [{ ipBlock: { cidr: "10.0.0.0/33" } }] }], [{ to: [{ ipBlock: { cidr: "2001:db8::/33" } }] }]],
    ["egress", [{ ports: [{ port: "53" }] }], [{ ports: [{ port: 53 }] }]],
    ["egress", [{ ports: [{ protocol: "ICMP" }] }], [{ ports: [{ protocol: "UDP" }] }]],
  ]),

  ...examples(object("v1", "PersistentVolumeClaim", { spec: CLAIM_SPEC }), "spec.", [
    ["accessModes", [], ["ReadOnlyMany"]],
    ["accessModes", ["RWO"], ["ReadWriteOncePod"]],
    ["accessModes", ["ReadWriteOncePod", "ReadWriteOnce"], ["ReadWriteMany", "ReadWriteOnce"]],
    ["resources", { limits: { storage: "1Gi" } }, { requests: { storage: 1 } }],
    ["resources.requests.storage", "0Gi", "1m"],
    ["volumeMode", "Raw", "Block"],
    ["storageClassName", "-", ""],
  ]),
  ...examples(VOLUME, "spec.", [
    ["capacity", {}, { storage: 1 }],
    ["persistentVolumeReclaimPolicy", "Keep", "Retain"],
  ]),
  ...examples(edited(VOLUME, { "spec.hostPath": undefined, "spec.local.path": "/a" }), "spec.", [
    ["nodeAffinity", undefined, { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: "a", operator: "Exists" }] }] } }],
  ]),
  ...examples(object("storage.k8s.io/v1", "StorageClass", { provisioner: "a" }, ""), "", [
    ["provisioner", undefined, "example.com/a"],
    ["reclaimPolicy", "Recycle", "Retain"],
    ["volumeBindingMode", "Lazy", "WaitForFirstConsumer"],
  ]),

  ...examples(AUTOSCALER, "spec.", [
    ["scaleTargetRef.name", undefined, "Any_Name"],
    ["maxReplicas", undefined, 1],
    ["minReplicas", 0, 1],
    ["minReplicas", 4, 3, "maxReplicas"],
    ["metrics", [{ type: "CPU" }], []],
    ["metrics", [{ type: "Resource" }], cpu(average)],
    ["metrics", [{ ...cpu(average)[0], pods: {} }], [{ ...cpu(average)[0], pods: null }]],
    ["metrics", cpu(undefined), cpu(average)],
    ["metrics", cpu({ type: "Percent", averageUtilization: 50 }), cpu({ type: "Utilization", averageUtilization: 150 })],
    ["metrics", cpu({ type: "Utilization" }), cpu({ type: "Utilization", averageValue: 1 })],
    ["metrics", cpu({ type: "Utilization", averageUtilization: 0 }), cpu({ type: "Utilization", averageUtilization: 1 })],
    ["metrics", measured("Pods", { type: "Value", value: 1 }), measured("Pods", average)],
    ["metrics", measured("External", { ...average, value: 1 }), measured("External", { type: "Value", value: 1 })],
    ["metrics", measured("External", average, {}), measured("External", average)],
    ["behavior.scaleDown", { stabilizationWindowSeconds: 3601 }, { stabilizationWindowSeconds: 3600 }],
    ["behavior.scaleDown", { selectPolicy: "None" }, { selectPolicy: "Disabled" }],
    ["behavior.scaleUp", policy({ periodSeconds: 1801 }), policy({ periodSeconds: 1800 })],
    ["behavior.scaleUp", policy({ value: 0 }), policy({})],
    ["behavior.scaleUp", policy({ type: "Replicas" }), policy({ type: "Percent" })],
  ]),
  ...examples(edited(AUTOSCALER, { apiVersion: "autoscaling/v1" }), "spec.", [["targetCPUUtilizationPercentage", 0, 200]]),
  ...examples(object("policy/v1", "PodDisruptionBudget", { spec: {} }), "", [
    ["metadata.name", "a%b", "A_b"],
    ["spec", { minAvailable: 0, maxUnavailable: 1 }, { minAvailable: null, maxUnavailable: 1 }],
    ["spec.minAvailable", "1", "1%"],
    ["spec.maxUnavailable", "101%", 101],
    ["spec.maxUnavailable", -1, 0],
    ["spec.unhealthyPodEvictionPolicy", "Always", "AlwaysAllow"],
  ]),

  ...examples(object(`${RBAC}/v1`, "Role", { rules }), "", [
    ["metadata.name", "team/viewer", "team:Viewer"],
    ["rules[0].verbs", [], ["not-checked"]],
    ["rules[0].apiGroups", undefined, [""]],
    ["rules[0].resources", undefined, ["*"]],
    ["rules", [{ nonResourceURLs: ["/a"], verbs: ["get"] }], []],
  ]),
  ...examples(object(`${RBAC}/v1`, "ClusterRole", { rules }, ""), "", [
    ["rules[0]", { ...rules[0], nonResourceURLs: ["/a"] }, { nonResourceURLs: ["/a"], verbs: ["get"] }],
  ]),
  ...examples(object(`${RBAC}/v1`, "RoleBinding", binding), "", [
    ["roleRef", undefined, { kind: "Role", name: "absent" }],
    ["roleRef.apiGroup", `${RBAC}/v1`, ""],
    ["roleRef.name", "", "a:b"],
    ["subjects[0].kind", "serviceaccount", "ServiceAccount"],
    ["subjects[0].apiGroup", RBAC, ""],
    ["subjects[0]", { kind: "ServiceAccount", name: "system:a" }, { kind: "User", name: "system:a" }],
    ["subjects[0]", { kind: "Group", name: "a", apiGroup: "v1" }, { kind: "ServiceAccount", name: "a" }],
  ]),
  ...examples(object(`${RBAC}/v1`, "ClusterRoleBinding", binding, ""), "", [
    ["roleRef.kind", "Role", "ClusterRole"],
    ["subjects[0].namespace", undefined, "absent"],
  ]),
];
