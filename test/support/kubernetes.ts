import { generateKeyPairSync } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, run, startProcess } from "./processes.ts";
import { selfSigned } from "./self-signed.ts";
import type { Programs } from "./tools.ts";

/** All are in `system:masters`, so only the guard tells them apart. Each one's token is its key. */
const USERS = {
  admin: "admin",
  developer: "developer",
  argocd: "system:serviceaccount:argocd:argocd-application-controller",
  autoscaler: "system:serviceaccount:kube-system:horizontal-pod-autoscaler",
};

/** The server makes these by itself, and may say that it is ready before they exist. */
const FIRST_OBJECTS = [
  ...["default", "kube-system", "kube-public", "kube-node-lease"].map((name) => `/api/v1/namespaces/${name}`),
  "/api/v1/namespaces/default/services/kubernetes",
  "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication",
];

type KeyPair = { certificate: string; key: string };

/** What another process needs to use a running server. */
export type KubernetesAddress = {
  url: string;
  etcdUrl: string;
  folder: string;
  /** The files of the server's own certificate, for 127.0.0.1. A webhook that serves it needs a `caBundle`. */
  tls: KeyPair;
  /** The files of a certificate that the server trusts as it would a public one, without a `caBundle`. */
  publicTls: KeyPair;
  /** Client certificates as PEM text, by user. These users have no rights until a test binds a role. */
  users: Record<"reader" | "editor" | "stranger", KeyPair>;
};

/**
 * A real kube-apiserver on its own etcd, on loopback, with no controllers. Tests borrow a running one with
 * `useKubernetes`, since a start takes seconds.
 */
export function startKubernetes(programs: Programs, flags: readonly string[] = []) {
  // A port that was free a moment ago can be taken before its program listens.
  return startOnce(programs, flags).catch(() => startOnce(programs, flags));
}

export function kubectlFor(programs: Programs, { url, folder, tls }: KubernetesAddress) {
  const connection = [
    `--kubeconfig=${join(folder, "kubeconfig")}`,
    `--server=${url}`,
    `--certificate-authority=${tls.certificate}`,
  ];
  return (args: string[], { as = "admin", input }: { as?: keyof typeof USERS; input?: string } = {}) =>
    run(programs.kubectl ?? "kubectl", [...connection, `--token=${as}`, ...args], {
      input,
      env: { HOME: folder, PATH: process.env.PATH },
    });
}

/** Runs some of Kubernetes' own controllers, as `system:kube-controller-manager`. The caller stops them. */
export function startControllerManager(
  programs: Programs,
  { url, folder, tls }: KubernetesAddress,
  controllers: string[],
) {
  const kubeconfig = join(folder, "controllers.kubeconfig");
  const user = { token: "admin", as: "system:kube-controller-manager", "as-groups": ["system:masters"] };
  const config = {
    "current-context": "only",
    contexts: [{ name: "only", context: { cluster: "only", user: "only" } }],
    clusters: [{ name: "only", cluster: { server: url, "certificate-authority": tls.certificate } }],
    users: [{ name: "only", user }],
  };
  writeFileSync(kubeconfig, JSON.stringify({ apiVersion: "v1", kind: "Config", ...config }));
  return startProcess(programs["kube-controller-manager"] ?? "kube-controller-manager", [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${controllers.join(",")}`,
    "--leader-elect=false",
    "--secure-port=0",
  ]);
}

/** A GET as the administrator, without the cost of starting kubectl. */
export async function getFrom({ url, tls }: KubernetesAddress, path: string) {
  const options = { ca: readFileSync(tls.certificate), headers: { authorization: "Bearer admin" } };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    get(url + path, options, resolve).on("error", reject),
  );
  return { ok: response.statusCode === 200, warning: response.headers.warning, body: await text(response) };
}

async function startOnce(programs: Programs, flags: readonly string[]) {
  const { etcd: etcdPath, "kube-apiserver": serverPath, kubectl: kubectlPath } = programs;
  if (!etcdPath || !serverPath || !kubectlPath) throw new Error("needs etcd, kube-apiserver and kubectl");
  const folder = mkdtempSync(join(tmpdir(), "driftgate-kube-"));
  const file = (name: string, content: string) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const [client, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcd = startProcess(etcdPath, [
    `--data-dir=${join(folder, "etcd")}`,
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ]);

  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = file("service-account.key", privateKey.export({ type: "sec1", format: "pem" }).toString());
  const tokens = Object.entries(USERS).map(([token, user]) => `${token},${user},${token},"system:masters"`);
  const users = {
    reader: selfSigned("reader"),
    editor: selfSigned("editor"),
    stranger: selfSigned("stranger"),
  };
  const clientCa = Object.values(users).map(({ certificate }) => certificate);
  const trusted = selfSigned("driftgate");
  const publicTls = {
    certificate: file("public.crt", trusted.certificate),
    key: file("public.key", trusted.key),
  };
  const port = await freePort();
  const server = startProcess(
    serverPath,
    [
      `--etcd-servers=${client}`,
      `--secure-port=${port}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--cert-dir=${folder}`,
      `--token-auth-file=${file("tokens.csv", tokens.join("\n"))}`,
      `--client-ca-file=${file("client-ca.crt", clientCa.join(""))}`,
      "--authorization-mode=RBAC",
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      "--service-account-issuer=https://issuer.example.test",
      "--service-cluster-ip-range=10.96.0.0/16",
      ...flags,
      "--disable-admission-plugins=ServiceAccount",
      "--allow-privileged",
    ],
    { env: { SSL_CERT_FILE: publicTls.certificate } },
  );

  const address: KubernetesAddress = {
    url: `https://127.0.0.1:${port}`,
    etcdUrl: client,
    folder,
    tls: { certificate: join(folder, "apiserver.crt"), key: join(folder, "apiserver.key") },
    publicTls,
    users,
  };
  file("kubeconfig", "");
  const stop = async () => {
    await Promise.all([server.stop(), etcd.stop()]);
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    await etcd.ready(async () => (await fetch(`${client}/health`)).ok);
    for (const path of ["/readyz", ...FIRST_OBJECTS])
      await server.ready(async () => (await getFrom(address, path)).ok);
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...address, kubectl: kubectlFor(programs, address), stop };
}
