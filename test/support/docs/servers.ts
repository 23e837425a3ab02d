import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { selfSigned } from "../certificates.ts";
import { SECRETS, startDev } from "../dev.ts";
import { argoSecret, stream } from "../fixtures.ts";
import { eventually, succeeded } from "../processes.ts";
import { useKubernetes } from "../shared-kubernetes.ts";

/** `prod` as another name for `in-cluster`, without credentials. */
export const PROD = argoSecret("cluster", "prod", { name: "prod", server: "https://kubernetes.default.svc" });

const SERVICE_CERTIFICATE = selfSigned("driftgate");

function serviceTls({ home }) {
  const tls = { certificate: join(home, "service.crt"), key: join(home, "service.key") };
  for (const part of ["certificate", "key"]) writeFileSync(tls[part], SERVICE_CERTIFICATE[part]);
  return tls;
}

/** `driftgate dev`, which the desk's commands then reach and trust, as they would a deployed stack. */
export async function startServiceFor(desk, tls = serviceTls(desk)) {
  const dev = await startDev({
    data: join(desk.home, "data"),
    tls,
    env: { ...SECRETS, PATH: desk.env.PATH },
  });
  onTestFinished(() => dev.stop());
  Object.assign(desk.env, SECRETS, {
    DRIFTGATE_URL: dev.url,
    NODE_EXTRA_CA_CERTS: tls.certificate,
    CURL_CA_BUNDLE: tls.certificate,
  });
  return {
    ...dev,
    /** Takes texts and objects. None may fail. */
    async register(...resources) {
      const { body } = await dev.api("POST", "/resources", resources.map(desk.local).join("\n---\n"));
      expect(body).not.toHaveProperty("error");
      const run = await dev.ended(body.id);
      expect(run.applications.filter(({ message }) => message)).toEqual([]);
      return run;
    },
    /** Whether it or the schedule takes the push in, that is done once this returns. */
    deliver: async () => dev.ended((await dev.deliver(desk.repository)).body.id),
  };
}

/**
 * A real API server, in whose namespace `shop` the desk's kubectl then works. It
 * stands in for the cluster `prod` and its credentials.
 */
export async function startClusterFor(desk) {
  const kube = await useKubernetes();
  desk.env.KUBECONFIG = join(desk.home, "kubeconfig");
  const kubeconfig = {
    clusters: [
      { name: "prod", cluster: { server: kube.url, "certificate-authority": kube.tls.certificate } },
    ],
    users: [{ name: "developer", user: { token: "developer" } }],
    contexts: [{ name: "prod", context: { cluster: "prod", user: "developer", namespace: "shop" } }],
    "current-context": "prod",
  };
  writeFileSync(desk.env.KUBECONFIG, stream({ apiVersion: "v1", kind: "Config", ...kubeconfig }));
  for (const host of ["https://prod.example.com", "https://prod.example.test"]) desk.standIn(host, kube.url);
  desk.standIn("THE-TOKEN", "admin");
  desk.standIn("PEM-IN-BASE64", readFileSync(kube.tls.certificate, "base64"));

  const kubectl = (command, options?) =>
    kube.kubectl(["--namespace=shop", ...command.split(" ")], { as: "developer", ...options });
  succeeded(await kubectl("create namespace shop"));
  const probe = () => kubectl("set image deployment/web web=probe --dry-run=server");
  return {
    publicTls: kube.publicTls,
    kubectl,
    /** Applies a path of the desk as Argo CD would. */
    sync: async (path) =>
      succeeded(
        await kubectl(`apply --server-side --field-manager=argocd-controller -f ${join(desk.folder, path)}`, {
          as: "argocd",
        }),
      ),
    // An API server takes a moment to act on a change to its webhooks.
    untilGuarded: () =>
      eventually("a denial", async () => (await probe()).stderr.includes("is owned by Git")),
    untilUnguarded: () =>
      eventually("a change to pass", async () => {
        const { code, stderr } = await probe();
        return code === 0 && stderr === "";
      }),
  };
}

/** A cluster, and a service whose certificate that cluster trusts. */
export async function startClusterAndServiceFor(desk) {
  const cluster = await startClusterFor(desk);
  return { cluster, service: await startServiceFor(desk, cluster.publicTls) };
}

/** `examples/shop` in Git, registered and running in the cluster, which is also named `prod`. Not yet connected. */
export async function startShopFor(desk) {
  const { cluster, service } = await startClusterAndServiceFor(desk);
  desk.copyExample("shop");
  await desk.push();
  await service.register(PROD, desk.read("application.yaml"));
  await cluster.sync("manifests");
  return { cluster, service };
}
