import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { close, listen } from "../../infra/emulator/listen.ts";
import { openKubeconfig } from "../../lib/adapters/cluster/kubeconfig.ts";
import { succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const NAMESPACES = { apiVersion: "v1", plural: "namespaces" };
const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps" };
const V1 = "client.authentication.k8s.io/v1";

describeWith(...KUBERNETES)("a kubeconfig for a real API server", () => {
  let kubernetes, reader, ca, home;

  beforeAll(async () => {
    kubernetes = await useKubernetes();
    ({ reader } = kubernetes.users);
    ca = readFileSync(kubernetes.tls.certificate, "utf8");
    for (const command of [
      "create configmap app --from-literal=a=1",
      "create role reader --verb=get --resource=configmaps",
      "create rolebinding reader --role=reader --user=reader",
    ])
      succeeded(await kubernetes.kubectl(command.split(" ")));
  });
  beforeEach(() => {
    home = mkdtempSync(join(tmpdir(), "driftgate-kubeconfig-"));
    vi.stubEnv("HOME", home);
    vi.stubEnv("KUBECONFIG", join(home, "config"));
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });

  function write(name, content) {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode: 0o700 });
    return path;
  }
  const config = (user, cluster = { "certificate-authority-data": btoa(ca) }) => ({
    "current-context": "dev",
    contexts: [{ name: "dev", context: { cluster: "local", user: "me" } }],
    clusters: [{ name: "local", cluster: { server: kubernetes.url, ...cluster } }],
    users: [{ name: "me", user }],
  });
  async function readWith(user, cluster) {
    write("config", config(user, cluster));
    return (await (await openKubeconfig()).read(CONFIG_MAPS, "default", "app")).data;
  }
  const plugin = (script, more = {}) => ({
    exec: { apiVersion: V1, command: process.execPath, args: ["-e", script], ...more },
  });
  const printing = (status, apiVersion = V1) =>
    plugin(`console.log(${JSON.stringify(JSON.stringify({ apiVersion, kind: "ExecCredential", status }))})`, {
      apiVersion,
    });

  test("~/.kube/config reads objects, kinds and capabilities", async () => {
    vi.stubEnv("KUBECONFIG", "");
    write(".kube/config", config({ token: "admin" }));
    const cluster = await openKubeconfig();
    expect(cluster).toMatchObject({ context: "dev", clusterName: "local", server: kubernetes.url });
    expect((await cluster.read(NAMESPACES, "", "default")).metadata.managedFields).toBeDefined();
    expect(await cluster.read(CONFIG_MAPS, "default", "none")).toBeUndefined();
    expect(
      await cluster.read({ apiVersion: "example.test/v1", plural: "cacti" }, "default", "a"),
    ).toBeUndefined();
    expect((await cluster.kinds("apps/v1")).get("Deployment").plural).toBe("deployments");
    expect((await cluster.capabilities()).apiVersions).toContain("apps/v1");
  });

  test("in a list the first file wins, and paths start at the file that has them", async () => {
    write("a/token", "admin\n");
    write("b/ca.crt", ca);
    const first = write("a/config", { users: [{ name: "me", user: { tokenFile: "token" } }] });
    const second = write("b/config", config({ token: "wrong" }, { "certificate-authority": "ca.crt" }));
    const third = write("c/config", { "current-context": "other" });
    vi.stubEnv(
      "KUBECONFIG",
      [join(home, "missing"), write("empty", ""), first, "", second, third].join(delimiter),
    );
    expect(await (await openKubeconfig()).read(NAMESPACES, "", "default")).toBeDefined();
    await expect((await openKubeconfig({ path: second })).read(NAMESPACES, "", "default")).rejects.toThrow(
      "401",
    );
    await expect(openKubeconfig({ context: "prod" })).rejects.toThrow(
      'no context is named "prod"; there are dev',
    );
    await expect(openKubeconfig({ path: first })).rejects.toThrow("no current context");
    await expect(openKubeconfig({ path: join(home, "missing") })).rejects.toThrow("no kubeconfig at");
  });

  test.each([
    [
      "an inline certificate",
      () => ({ "client-certificate-data": btoa(reader.certificate), "client-key-data": btoa(reader.key) }),
    ],
    [
      "certificate files",
      () => ({
        "client-certificate": write("crt", reader.certificate),
        "client-key": write("key", reader.key),
      }),
    ],
    ["a plugin's token", () => printing({ token: "admin" }, `${V1}beta1`)],
    [
      "a plugin's certificate",
      () => printing({ clientCertificateData: reader.certificate, clientKeyData: reader.key }),
    ],
    ["a token, in preference to a plugin", () => ({ token: "admin", ...plugin("process.exit(1)") })],
  ])("signs in with %s", async (_, user) => {
    expect(await readWith(user())).toEqual({ a: "1" });
  });

  test("an unknown authority is refused, unless verification is off", async () => {
    await expect(readWith({ token: "admin" }, {})).rejects.toThrow("not trusted");
    expect(await readWith({ token: "admin" }, { "insecure-skip-tls-verify": true })).toEqual({ a: "1" });
  });

  test("a plugin runs once, with its environment and the cluster's details", async () => {
    const reply = JSON.stringify({ apiVersion: V1, kind: "ExecCredential", status: { token: "admin" } });
    write("bin/login", `#!/bin/sh\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$LOG"\necho '${reply}'\n`);
    const env = [{ name: "LOG", value: join(home, "log") }];
    write(
      "config",
      config({ exec: { apiVersion: V1, command: "./bin/login", env, provideClusterInfo: true } }),
    );
    const cluster = await openKubeconfig();
    await Promise.all(["a", "b"].map((name) => cluster.read(NAMESPACES, "", name)));
    expect(JSON.parse(readFileSync(join(home, "log"), "utf8")).spec.cluster.server).toBe(kubernetes.url);
  });

  test("a 403 is an error, whether or not the object exists", async () => {
    write(
      "config",
      config(printing({ clientCertificateData: reader.certificate, clientKeyData: reader.key })),
    );
    const read = (await openKubeconfig()).read(NAMESPACES, "", "none");
    await expect(read).rejects.toThrow('HTTP 403: the credentials of context "dev" lack the permission');
  });

  test.each([
    [{ token: "CANARY" }, "does not accept"],
    [{ token: "CAN\nARY-CANARY" }, "HTTP cannot carry"],
    [{ token: ["CANARY"] }, 'user "me": token'],
    [{ tokenFile: "CANARY" }, "the file that tokenFile names cannot be read (ENOENT)"],
    [{ "client-key-data": btoa("CANARY") }, "go together"],
    [{ "client-certificate-data": btoa("CANARY"), "client-key-data": btoa("CANARY") }, "cannot be used"],
    [{ username: "me", password: "CANARY" }, "username is not supported"],
    [{ token: "CANARY", as: "other" }, "as is not supported"],
    [plugin("console.log('CANARY')"), "printed no JSON"],
    [
      plugin("console.log('CANARY'); process.exit(3)", { installHint: "Run login." }),
      "exit code 3\nRun login.",
    ],
    [plugin("", { command: "./none", installHint: "Install it." }), "was not found\nInstall it."],
    [printing({ clientKeyData: "CANARY" }), "needs both certificate and key"],
  ])("fault %# is named, and no credential", async (user, cause) => {
    const { message } = await readWith(user).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toMatch(/CANARY|Q0FOQVJZ/);
  });

  test("broken YAML is not quoted", async () => {
    const path = write("config", "users:\n- name: me\n  user: {token: *CANARY}\n");
    await expect(openKubeconfig()).rejects.toMatchObject({ message: `${path}:3: not valid YAML or JSON` });
  });

  test("no token goes over plain HTTP", async () => {
    const server = createServer(({ headers }, response) =>
      response.end(JSON.stringify({ metadata: {}, data: headers })),
    );
    const url = `http://127.0.0.1:${await listen(server, 0)}`;
    onTestFinished(() => close(server));
    expect(await readWith({ token: "admin" }, { server: url })).not.toHaveProperty("authorization");
  });
});
