import { readDocuments } from "../../lib/kube/yaml/documents.ts";

export const yaml = (text) => [...readDocuments(`value: ${text}`, "case.yaml")][0].value.value;

const kind =
  (apiVersion, name, base = "") =>
  (fields = "") => ({
    apiVersion,
    kind: name,
    metadata: { name: "a" },
    ...yaml(`{${base}}`),
    ...yaml(`{${fields}}`),
  });
const withSpec =
  (apiVersion, name, base = "") =>
  (fields = "") => ({ ...kind(apiVersion, name)(), spec: { ...yaml(`{${base}}`), ...yaml(`{${fields}}`) } });

const CONTAINERS = "containers: [{name: a, image: 'a:1'}]";
const SELECTED = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {${CONTAINERS}}}`;
const ONCE = `template: {spec: {restartPolicy: Never, ${CONTAINERS}}}`;
const CLAIM = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
const HOOK = `name: a.example.test, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {service: {name: a, namespace: a}, caBundle: ""},
  rules: [{operations: [CREATE], apiGroups: [none.example.test], apiVersions: [v1], resources: [a]}]`;
const ADMISSION = "admissionregistration.k8s.io/v1";
const RBAC = "rbac.authorization.k8s.io";

export const deployment = withSpec("apps/v1", "Deployment", SELECTED);
export const secret = kind("v1", "Secret");
export const configMap = kind("v1", "ConfigMap");
export const service = withSpec("v1", "Service", "ports: [{port: 80}]");
const statefulSet = withSpec("apps/v1", "StatefulSet", SELECTED);
const job = withSpec("batch/v1", "Job", ONCE);
const policy = withSpec("networking.k8s.io/v1", "NetworkPolicy");
const autoscaler = withSpec(
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
  "maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}",
);

export function podSpec(fields = "") {
  const manifest = deployment();
  Object.assign(manifest.spec.template.spec, yaml(`{${fields}}`));
  return manifest;
}

export function container(fields = "") {
  const manifest = deployment();
  Object.assign(manifest.spec.template.spec.containers[0], yaml(`{${fields}}`));
  return manifest;
}

const cpu = (amount) => container(`resources: {limits: {cpu: ${amount}}}`);
const memory = (amount) => container(`resources: {limits: {memory: ${amount}}}`);
const scratch = (size) => podSpec(`volumes: [{name: a, emptyDir: {sizeLimit: ${size}}}]`);
const variable = (fields) => container(`env: [{name: A, ${fields}}]`);
const template = (metadata) =>
  deployment(`template: {metadata: {labels: {app: a}, ${metadata}}, spec: {${CONTAINERS}}}`);
const claims = (outer, inner) =>
  statefulSet(`volumeClaimTemplates: [{metadata: {name: a}, spec: {${CLAIM}, ${inner}}, ${outer}}]`);
const definition = (names, spec, property = "") => ({
  ...withSpec(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
  )(`group: example.test, scope: Namespaced, names: {kind: Fern, plural: ferns, ${names}}, versions: [{name: v1,
    served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
    sizes: {type: array, items: {type: integer, ${property}}}}}}}], ${spec}`),
  metadata: { name: "ferns.example.test" },
});

type Pair = [name: string, a: object, b: object];

/** A manifest without some fields, and with them. */
const adding = (build, fields, base = ""): Pair => [
  `${build(base).kind} {${base}} with ${fields}`.replace(/\s+/g, " "),
  build(base),
  build(base ? `${base}, ${fields}` : fields),
];
const pulls = (image, pullPolicy) => adding(container, `imagePullPolicy: ${pullPolicy}`, `image: "${image}"`);
const DIGEST = `sha256:${"0".repeat(64)}`;

/** Pairs that the API server stores alike. */
export const SAME: Pair[] = [
  ["0.5 and 500m", cpu("0.5"), cpu("500m")],
  ["2 and 2000m", cpu("2"), cpu("2000m")],
  ["1024Mi and 1Gi", memory("1024Mi"), memory("1Gi")],
  ["1.5Gi and 1536Mi", memory("1.5Gi"), memory("1536Mi")],
  ["1000 and 1k", memory("1000"), memory("1k")],
  ["a resource list rounds up", cpu("0.0001"), cpu("1m")],
  ["other quantities do not", scratch("0.0001"), scratch("100u")],
  ["stringData", secret("stringData: {a: hi}"), secret("data: {a: aGk=}")],
  [
    "stringData wins",
    secret("stringData: {a: hi}, data: {a: eA==, b: eA==}"),
    secret("data: {a: aGk=, b: eA==}"),
  ],
  ["wrapped base64", secret('data: {a: "aGVs\\nbG8="}'), secret("data: {a: aGVsbG8=}")],
  ["a null in a map", configMap("data: {a: null}"), configMap('data: {a: ""}')],
  ["an empty env value", variable('value: ""'), variable("")],
  ["a template's bookkeeping", template("creationTimestamp: null, annotations: {}"), template("")],
  adding(configMap, "data: {}, binaryData: null"),
  adding(container, "resources: {}, args: [], env: null, stdin: false, workingDir: ''"),
  adding(deployment, "strategy: {}, minReadySeconds: 0, paused: false"),
  adding(podSpec, "hostNetwork: false, nodeSelector: {}, dnsPolicy: ''"),

  adding(service, "ports: [{port: 80, protocol: TCP, targetPort: 80}]"),
  adding(service, "type: ClusterIP, sessionAffinity: None, internalTrafficPolicy: Cluster"),
  adding(service, "sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}"),
  adding(service, "sessionAffinityConfig: {clientIP: {timeoutSeconds: 10800}}", "sessionAffinity: ClientIP"),
  adding(service, "externalTrafficPolicy: Cluster", "type: NodePort"),
  adding(service, "externalTrafficPolicy: Cluster", "externalIPs: [192.0.2.1]"),
  adding(service, "allocateLoadBalancerNodePorts: true", "type: LoadBalancer"),
  adding(service, "internalTrafficPolicy: Cluster", "type: ExternalName, externalName: a.example.test"),
  adding(container, "ports: [{containerPort: 80, protocol: TCP}]", "ports: [{containerPort: 80}]"),
  adding(policy, "ingress: [{ports: [{port: 80, protocol: TCP}]}]", "ingress: [{ports: [{port: 80}]}]"),

  adding(
    podSpec,
    `dnsPolicy: ClusterFirst, restartPolicy: Always, terminationGracePeriodSeconds: 30,
    schedulerName: default-scheduler, securityContext: {}`,
  ),
  adding(podSpec, "serviceAccount: a", "serviceAccountName: a"),
  adding(podSpec, "serviceAccountName: a", "serviceAccount: a"),
  ...["configMap: {name: a, ", "secret: {secretName: a, ", "projected: {", "downwardAPI: {"].map((source) =>
    adding(podSpec, `volumes: [{name: a, ${source}defaultMode: 420}}]`, `volumes: [{name: a, ${source}}}]`),
  ),
  adding(podSpec, "volumes: [{name: a, emptyDir: {}}]", "volumes: [{name: a}]"),
  adding(container, "terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File"),
  ...["a", "a:latest", "host:5000/a", `a:latest@${DIGEST}`].map((image) => pulls(image, "Always")),
  ...["a:1", "a:latest-1", "host:5000/a:1", `a@${DIGEST}`, "IMAGE"].map((image) =>
    pulls(image, "IfNotPresent"),
  ),
  [
    "fieldRef",
    variable("valueFrom: {fieldRef: {fieldPath: metadata.name}}"),
    variable("valueFrom: {fieldRef: {fieldPath: metadata.name, apiVersion: v1}}"),
  ],
  adding(
    container,
    `livenessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, timeoutSeconds: 1, periodSeconds: 10,
    successThreshold: 1, failureThreshold: 3}`,
    "livenessProbe: {httpGet: {port: 80}, periodSeconds: 0}",
  ),
  adding(
    withSpec("v1", "Pod"),
    `enableServiceLinks: true, containers: [{name: a, image: a, ports: [{containerPort: 80, hostPort: 80}],
    resources: {limits: {cpu: 1}, requests: {cpu: 1}}}]`,
    "hostNetwork: true, containers: [{name: a, image: a, ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}]",
  ),

  adding(
    deployment,
    `replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600,
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}`,
  ),
  adding(deployment, "strategy: {type: Recreate, rollingUpdate: null}", "strategy: {type: Recreate}"),
  adding(
    statefulSet,
    `replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: OrderedReady,
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}`,
  ),
  adding(
    withSpec("apps/v1", "DaemonSet", SELECTED),
    "revisionHistoryLimit: 10, updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}",
  ),
  adding(
    withSpec("v1", "ReplicationController", `${SELECTED}, selector: null`),
    "replicas: 1, selector: {app: a}",
  ),
  adding(job, "parallelism: 1, completions: 1, backoffLimit: 6, completionMode: NonIndexed, suspend: false"),
  adding(job, "backoffLimit: 2147483647", "completionMode: Indexed, completions: 2, backoffLimitPerIndex: 1"),
  adding(
    job,
    "suspend: false",
    `template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, ${CONTAINERS}}}`,
  ),
  adding(
    withSpec("batch/v1", "CronJob", `schedule: "0 3 * * *", jobTemplate: {spec: {${ONCE}}}`),
    "concurrencyPolicy: Allow, suspend: false, successfulJobsHistoryLimit: 3, failedJobsHistoryLimit: 1",
  ),

  adding(withSpec("v1", "PersistentVolumeClaim", CLAIM), "volumeMode: Filesystem"),
  adding(
    withSpec(
      "v1",
      "PersistentVolume",
      "accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}",
    ),
    "volumeMode: Filesystem, persistentVolumeReclaimPolicy: Retain",
  ),
  [
    "a claim template",
    claims("", ""),
    claims("apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}", "volumeMode: Filesystem"),
  ],
  adding(
    kind("storage.k8s.io/v1", "StorageClass", "provisioner: example.test/a"),
    "reclaimPolicy: Delete, volumeBindingMode: Immediate, parameters: {}",
  ),
  adding(withSpec("storage.k8s.io/v1", "CSIDriver"), "attachRequired: true"),

  adding(secret, "type: Opaque"),
  adding(
    kind(`${RBAC}/v1`, "RoleBinding"),
    `roleRef: {kind: Role, name: a, apiGroup: ${RBAC}},
    subjects: [{kind: User, name: a, apiGroup: ${RBAC}}, {kind: ServiceAccount, name: a, apiGroup: ""}]`,
    "roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: a}]",
  ),
  adding(autoscaler, "minReplicas: 1, metrics: []"),
  adding(autoscaler, "behavior: {scaleUp: {selectPolicy: Max}}", "behavior: {}"),
  adding(policy, "policyTypes: [Ingress], egress: [], podSelector: {}"),
  adding(policy, "policyTypes: [Ingress, Egress]", "egress: [{}]"),
  adding(kind("scheduling.k8s.io/v1", "PriorityClass", "value: 1"), "preemptionPolicy: PreemptLowerPriority"),
  [
    "a CRD",
    definition("", ""),
    definition("singular: fern, listKind: FernList", "conversion: {strategy: None}", "nullable: false"),
  ],
  adding(kind("v1", "Namespace"), "metadata: {name: a, labels: {kubernetes.io/metadata.name: a}}"),
  adding(
    withSpec("v1", "LimitRange"),
    "limits: [{type: Container, max: {cpu: 2}, default: {cpu: 2}, defaultRequest: {cpu: 2}}]",
    "limits: [{type: Container, max: {cpu: 2000m}}]",
  ),
  ...["Mutating", "Validating"].map((sort) =>
    adding(
      kind(ADMISSION, `${sort}WebhookConfiguration`),
      `webhooks: [{${HOOK}, failurePolicy: Fail, timeoutSeconds: 10, objectSelector: {}}]`,
      `webhooks: [{${HOOK}}]`,
    ),
  ),
  adding(
    withSpec(
      ADMISSION,
      "ValidatingAdmissionPolicy",
      "matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [a], apiVersions: [v1], resources: [a]}]}",
    ),
    'failurePolicy: Fail, validations: [{expression: "true", message: "", messageExpression: ""}]',
    'validations: [{expression: "true"}]',
  ),
];

/** Pairs that look alike, and that it stores differently. */
export const DIFFERENT: Pair[] = [
  ["another notation", memory("1Gi"), memory("1073741824")],
  ["a size under a thousandth", scratch("100u"), scratch("1m")],
  ["quantities in env", variable("value: 1024Mi"), variable("value: 1Gi")],
  ["quantities in a ConfigMap", configMap("data: {a: 2000m}"), configMap('data: {a: "2"}')],
  ["an empty storage class", claims("", ""), claims("", 'storageClassName: ""')],
  ["a CRD's minimum of zero", definition("", ""), definition("", "", "minimum: 0")],
  adding(deployment, "replicas: 0"),
  adding(deployment, "revisionHistoryLimit: 0"),
  adding(podSpec, "automountServiceAccountToken: false"),
  adding(podSpec, "affinity: {}"),
  adding(podSpec, "enableServiceLinks: true"),
  adding(container, "securityContext: {}"),
  adding(container, "securityContext: {privileged: false}", "securityContext: {}"),
  adding(container, "resources: {limits: {cpu: 1}, requests: {cpu: 1}}", "resources: {limits: {cpu: 1}}"),
  adding(configMap, "immutable: false"),
  adding(configMap, 'metadata: {name: a, labels: {a: ""}}'),
  adding(job, "completions: 1", "parallelism: 1"),
  adding(statefulSet, "updateStrategy: {type: RollingUpdate}"),
  adding(policy, "ingress: [{}]"),
  adding(withSpec("policy/v1", "PodDisruptionBudget"), "maxUnavailable: 0"),
  pulls("a", "IfNotPresent"),
];
