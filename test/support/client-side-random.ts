// Random manifests of built-in kinds, and random edits of them. Small alphabets make writers meet on the same fields.

const isMap = (value) => value?.constructor === Object;

/** For each kind, a function that gives its fields. They cover every patch strategy, and keys that items share. */
export function builtinKinds({ chance, pick, some }) {
  /** Each field is present half the time, and now and then null. */
  const any = (fields) =>
    Object.fromEntries(some(Object.keys(fields)).map((name) => [name, chance(0.04) ? null : fields[name]()]));
  const one =
    (...choices) =>
    () =>
      pick(choices);
  const texts = () => any({ p: one("1", "2"), q: one("1", "<é>"), "r.s": one("", "3") });
  const repeating = (keys) => (chance(0.15) ? some([...keys, keys[0]], 0.8) : some(keys));
  const socket = ([port, protocol]) => ({ port, ...((protocol === "UDP" || chance(0.5)) && { protocol }) });
  const sockets = () =>
    some([[53, "TCP"], [80, "TCP"], [443, "TCP"], ...(chance(0.3) ? [[53, "UDP"]] : [])], 0.6);

  const container = (name) => ({
    name,
    image: pick(["app:1", "app:2", "app"]),
    ...any({
      args: () => some(["a", "b"]),
      env: () =>
        repeating(["A", "B", "C", "D"]).map((name) => ({ name, ...any({ value: one("1", "2", "") }) })),
      ports: () =>
        sockets().map((each) => {
          const { port, ...rest } = socket(each);
          return { containerPort: port, ...rest, ...any({ name: one(`p${each.join("").toLowerCase()}`) }) };
        }),
      resources: () =>
        any({ limits: () => any({ cpu: one(1, "1000m", "2"), memory: one("1Gi", "1024Mi") }) }),
      imagePullPolicy: one("Always", "Never"),
      readinessProbe: () => ({ tcpSocket: { port: 80 }, ...any({ periodSeconds: one(5, 10) }) }),
    }),
  });
  const source = () =>
    pick([
      {},
      { emptyDir: {} },
      { emptyDir: { medium: "Memory" } },
      { configMap: { name: pick(["a", "b"]) } },
    ]);
  const spread = ([topologyKey, whenUnsatisfiable]) => ({
    topologyKey,
    whenUnsatisfiable,
    maxSkew: pick([1, 2]),
  });
  const pod = (fields = {}) => ({
    containers: some(["web", "proxy", "logs"], 0.4)
      .concat(chance(0.9) ? "app" : "other")
      .map(container),
    ...fields,
    ...any({
      volumes: () => some(["u", "v", "w"]).map((name) => ({ name, ...source() })),
      imagePullSecrets: () => repeating(chance(0.03) ? ["", "a"] : ["a", "b", "c"]).map((name) => ({ name })),
      tolerations: () => some(["a", "b"]).map((key) => ({ key, operator: "Exists" })),
      topologySpreadConstraints: () =>
        some(
          [
            ["zone", "DoNotSchedule"],
            ["host", "DoNotSchedule"],
            ["zone", "ScheduleAnyway"],
          ],
          0.4,
        ).map(spread),
      nodeSelector: () => any({ a: one("1", "2"), b: one("1") }),
      serviceAccountName: one("a", "b"),
      securityContext: () => any({ runAsUser: one(1, 2), supplementalGroups: () => some([1, 2]) }),
    }),
  });
  const workload = (fields) => ({
    spec: {
      selector: { matchLabels: { app: "a", ...(chance(0.03) && { tier: "a" }) } },
      template: {
        metadata: { labels: { app: "a", tier: "a" }, ...any({ annotations: texts }) },
        spec: pod(),
      },
      ...any({ replicas: one(0, 1, 3), minReadySeconds: one(0, 5), ...fields }),
    },
  });
  const claim = () => ({
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  });
  const selector = () =>
    any({
      matchLabels: () => any({ a: one("1", "2"), b: one("1") }),
      matchExpressions: () => some(["c", "d"]).map((key) => ({ key, operator: "Exists" })),
    });

  const kinds = {
    "apps/v1/Deployment": () =>
      workload({
        strategy: one(
          {},
          { type: "Recreate" },
          { type: "RollingUpdate" },
          { rollingUpdate: { maxSurge: 2 } },
        ),
      }),
    "apps/v1/StatefulSet": () =>
      workload({
        updateStrategy: one(
          { type: "RollingUpdate" },
          { rollingUpdate: { partition: 1 } },
          { type: "OnDelete" },
        ),
        ...(chance(0.3) && { volumeClaimTemplates: () => [claim()] }),
      }),
    "batch/v1/CronJob": () => ({
      spec: {
        schedule: pick(["@daily", "@hourly"]),
        jobTemplate: { spec: { template: { spec: pod({ restartPolicy: "Never" }) } } },
        ...any({ suspend: one(true, false) }),
      },
    }),
    "v1/Service": () => ({
      spec: {
        ports: [...sockets(), [8080, "TCP"]].map((each) => ({
          name: `p${each.join("").toLowerCase()}`,
          ...socket(each),
          ...any({ targetPort: one(81, "http") }),
        })),
        ...any({
          type: one("ClusterIP", "ClusterIP", "ClusterIP", "LoadBalancer"),
          selector: () => any({ a: one("1", "2") }),
          sessionAffinity: one("None", "ClientIP"),
        }),
      },
    }),
    "v1/ConfigMap": () => any({ data: texts, binaryData: () => any({ b: one("YQ==", "Yg==") }) }),
    "v1/Secret": () =>
      any({ data: () => any({ p: one("YQ==", "Yg=="), b: one("YQ==") }), stringData: texts }),
    "v1/ServiceAccount": () =>
      any({
        secrets: () =>
          repeating(["a", "b", "c", "d", "e"]).map((name) => ({
            name,
            ...any({ namespace: one("x", "y") }),
          })),
        imagePullSecrets: () => some(["a", "b"]).map((name) => ({ name })),
      }),
    "policy/v1/PodDisruptionBudget": () => ({ spec: any({ selector, minAvailable: one(1, "50%") }) }),
    "networking.k8s.io/v1/NetworkPolicy": () => ({
      spec: { podSelector: selector(), ...any({ egress: () => [{ ports: sockets().map(socket) }] }) },
    }),
  };
  const metadata = () =>
    any({
      labels: () => any({ a: one("1", "2"), b: one("1", "") }),
      annotations: texts,
      finalizers: () => some(["a", "b", "c", "d"]).map((name) => `example.test/${name}`),
    });
  return { kinds, metadata };
}

/** `old` with some of its parts taken from `fresh`, as an edit would change a manifest or a live object. */
export function blend(random, old, fresh) {
  const { chance, some } = random;
  if (isMap(old) && isMap(fresh)) {
    const names = [...new Set([...Object.keys(old), ...Object.keys(fresh)])];
    const parts = names.map((name) => [name, blend(random, old[name], fresh[name])]);
    return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
  }
  if (Array.isArray(old) && Array.isArray(fresh) && chance(0.6)) {
    const partnerOf = (item) => fresh.find((other) => item?.name !== undefined && other?.name === item.name);
    const edited = old.map((item) => blend(random, item, partnerOf(item) ?? item));
    return chance(0.2) ? some(edited, 1) : edited;
  }
  return chance(0.35) ? fresh : old;
}
