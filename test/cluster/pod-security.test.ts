import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { releaseOf } from "../../lib/kube/releases.ts";
import { invalidLabelsOf, standardOf, violationsOf } from "../../lib/plan/checks/pod-security/standard.ts";
import { connect } from "../support/merge-server.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const PODS = 400;
const VERSIONS = [
  "v1.0",
  "v1.18",
  "v1.21",
  "v1.22",
  "v1.24",
  "v1.26",
  "v1.28",
  "v1.30",
  "v1.31",
  "v1.33",
  "latest",
  "v1.99",
];

/** How the server's message names each control. */
const REASONS = {
  privileged: /privileged \(/,
  hostProcess: /hostProcess \(/,
  capabilities: /(?:non-default|unrestricted) capabilities \(/,
  hostNamespaces: /host namespaces \(/,
  hostPaths: /hostPath volumes \(|restricted volume types? [^)]*"hostPath"/,
  hostPorts: /hostPort \(/,
  probeHosts: /probe or lifecycle host \(/,
  appArmor: /forbidden AppArmor profiles? \(/,
  seccomp: /seccompProfile \(/,
  seLinux: /seLinuxOptions \(/,
  procMount: /procMount \(/,
  sysctls: /forbidden sysctls \(/,
  volumeTypes: /restricted volume types? [^)]*"nfs"/,
  privilegeEscalation: /allowPrivilegeEscalation != false \(/,
  runAsNonRoot: /runAsNonRoot != true \(/,
  runAsUser: /runAsUser=0 \(/,
};

/** Mostly the first value, so that many pods break only a control or two. */
const mostly = (usual, ...others) =>
  fc.oneof({ weight: 7, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
const rarely = (...values) => mostly(undefined, ...values);
const PROFILES = [
  { type: "RuntimeDefault" },
  { type: "Unconfined" },
  { type: "Localhost", localhostProfile: "own" },
];
const shared = {
  runAsUser: rarely(0, 1000, null),
  appArmorProfile: rarely(...PROFILES),
  seLinuxOptions: rarely(
    { type: "container_t" },
    { type: "container_engine_t" },
    { type: "spc_t" },
    { user: "u" },
    { role: "r" },
    { level: "s0" },
  ),
};
const container = (name) =>
  fc.record({
    name: fc.constant(name),
    image: fc.constant("web:1"),
    ports: rarely(
      [{ containerPort: 80 }],
      [{ containerPort: 81, hostPort: 81 }],
      [{ containerPort: 82, hostPort: 0 }],
    ),
    ...(name === "web" && {
      readinessProbe: rarely(
        { tcpSocket: { port: 80 } },
        { httpGet: { port: 80, host: "node" } },
        { httpGet: { port: 80, host: "" } },
      ),
      lifecycle: rarely({ preStop: { httpGet: { port: 80, host: "node" } } }),
    }),
    securityContext: fc.record({
      ...shared,
      privileged: rarely(true, false),
      allowPrivilegeEscalation: mostly(false, true, undefined),
      runAsNonRoot: rarely(true, false),
      seccompProfile: rarely(...PROFILES),
      procMount: rarely("Default", "Unmasked"),
      capabilities: mostly(
        { drop: ["ALL"] },
        undefined,
        { drop: ["all"] },
        { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
        { drop: ["ALL"], add: ["CHOWN"] },
        { add: ["NET_ADMIN"] },
      ),
    }),
  });
const SYSCTLS = [
  "kernel.shm_rmid_forced",
  "kernel.msgmax",
  "net.ipv4.ip_local_reserved_ports",
  "net.ipv4.tcp_fin_timeout",
  "net.ipv4.tcp_rmem",
];
const linux = fc.record({
  hostNetwork: rarely(true, false),
  hostPID: rarely(true, false),
  hostIPC: rarely(true, false),
  hostUsers: rarely(false),
  volumes: rarely(
    ...[
      {},
      { emptyDir: {} },
      { hostPath: { path: "/a" } },
      { nfs: { server: "a", path: "/a" } },
      { configMap: { name: "a" }, nfs: null },
    ].map((source) => [{ name: "data", ...source }]),
  ),
  securityContext: fc.record({
    ...shared,
    runAsNonRoot: mostly(true, false, undefined),
    seccompProfile: mostly(PROFILES[0], undefined, ...PROFILES),
    sysctls: rarely(...SYSCTLS.map((name) => [{ name, value: "1" }])),
  }),
  containers: fc.tuple(container("web")),
  initContainers: fc.array(container("first"), { maxLength: 1 }),
});
const windows = fc.boolean().map((hostProcess) => ({
  os: { name: "windows" },
  hostNetwork: hostProcess,
  securityContext: { runAsNonRoot: true, windowsOptions: { hostProcess } },
  containers: [{ name: "web", image: "web:1" }],
}));
const annotations = rarely(
  ...["unconfined", "runtime/default", "localhost/own"].flatMap((value) => [
    { "container.apparmor.security.beta.kubernetes.io/web": value },
    { "seccomp.security.alpha.kubernetes.io/pod": value },
  ]),
);
const pods = fc
  .record({
    metadata: fc.record({ name: fc.constant("web"), annotations }),
    spec: fc.oneof({ weight: 15, arbitrary: linux }, windows),
  })
  .map((pod) => JSON.parse(JSON.stringify({ apiVersion: "v1", kind: "Pod", ...pod })));

const namespaceWith = (name, labels) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: {
    name,
    labels: Object.fromEntries(
      Object.entries(labels).map(([key, value]) => [`pod-security.kubernetes.io/${key}`, value]),
    ),
  },
});

describeWith(...KUBERNETES)("Pod Security, against a real API server", () => {
  let server;
  beforeAll(async () => {
    server = connect(await useKubernetes());
  });
  afterAll(() => server?.close());

  test("random pods break the same controls, at every level and version", async () => {
    const release = releaseOf((await server.send("GET", "/version")).body.gitVersion);
    const namespaces = ["baseline", "restricted"].flatMap((enforce) =>
      VERSIONS.map((version, index) =>
        namespaceWith(`${enforce}-${index}`, { enforce, "enforce-version": version }),
      ),
    );
    for (const each of namespaces)
      expect((await server.send("POST", "/api/v1/namespaces", each)).status).toBe(201);

    const seen = new Set();
    const agrees = fc.asyncProperty(
      pods,
      fc.subarray(namespaces, { minLength: 3, maxLength: 3 }),
      async (pod, chosen) => {
        for (const namespace of chosen) {
          const { status, body } = await server.send(
            "POST",
            `/api/v1/namespaces/${namespace.metadata.name}/pods?dryRun=All`,
            pod,
          );
          // The server validates a pod before it applies the standard.
          fc.pre(status !== 422);
          const theirs = Object.keys(REASONS).filter(
            (control) => status === 403 && REASONS[control].test(body.message),
          );
          const ours = violationsOf(pod, standardOf(namespace, "enforce"), release).map(
            ({ control }) => control,
          );
          expect([...new Set(ours)].sort(), body.message).toEqual(theirs.sort());
          expect(status, body.message).toBe(ours.length > 0 ? 403 : 201);
          for (const outcome of theirs.length > 0 ? theirs : ["admitted"]) seen.add(outcome);
        }
      },
    );
    await fc.assert(agrees, { numRuns: PODS, seed: 1 });
    expect([...seen].sort()).toEqual(["admitted", ...Object.keys(REASONS)].sort());
  });

  test.each([
    { enforce: "restricted", "enforce-version": "v1.30" },
    { enforce: "Restricted" },
    { warn: "" },
    { audit: "baseline", "audit-version": "1.30" },
    { "warn-version": "v1.030" },
    { "enforce-version": "v2.0" },
    { enforced: "baseline" },
  ])("a Namespace labelled %j", async (labels) => {
    const namespace = namespaceWith("labelled", labels);
    const { status } = await server.send("POST", "/api/v1/namespaces?dryRun=All", namespace);
    expect(status).toBe(invalidLabelsOf(namespace).length > 0 ? 422 : 201);
  });
});
