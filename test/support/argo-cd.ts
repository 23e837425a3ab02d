import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { CLI, SECRETS, startDev } from "./dev.ts";
import { application, configMap, stream } from "./fixtures.ts";
import { run, succeeded } from "./processes.ts";
import { startForge, temporaryFolder } from "./repositories.ts";
import { openCrd, startSyncedCluster } from "./synced-cluster.ts";

/** A real API server that serves Argo CD's kinds. Tests write what its controllers would. */
export async function startArgoCluster() {
  const cluster = await startSyncedCluster();
  for (const kind of ["Application", "ApplicationSet", "AppProject"])
    await cluster.define(openCrd(kind, "argoproj.io", { name: "v1alpha1", subresources: {} }));
  return cluster;
}

/** An Argo CD in `namespace`, a repository, and `driftgate dev` with a command that reaches both. */
export async function startOnboarding({ kube }, namespace) {
  const [folder, forge] = [temporaryFolder(), await startForge()];
  const [repository, dev] = await Promise.all([
    forge.repository(),
    startDev({ data: join(folder, "data"), tls: kube.tls }),
  ]);
  onTestFinished(() => dev.stop());
  const file = (name, content) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const KUBECONFIG = file(
    "kubeconfig",
    JSON.stringify({
      "current-context": "hub",
      contexts: [{ name: "hub", context: { cluster: "hub", user: "developer" } }],
      clusters: [
        { name: "hub", cluster: { server: kube.url, "certificate-authority": kube.tls.certificate } },
      ],
      users: [{ name: "developer", user: { token: "developer" } }],
    }),
  );
  const env = {
    ...SECRETS,
    DRIFTGATE_URL: dev.url,
    NODE_EXTRA_CA_CERTS: kube.tls.certificate,
    KUBECONFIG,
    PATH: "",
  };
  const cli = (args, more = {}) => run(process.execPath, [CLI, ...args], { env: { ...env, ...more } });
  const kubectl = async (args, input?) =>
    succeeded(await kube.kubectl(["--namespace", namespace, ...args], { input }));
  const apply = (...objects) => kubectl(["apply", "-f", "-"], `---\n${stream(...objects)}`);
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }, configMap("argocd-cm"));

  return {
    dev,
    forge,
    repository,
    folder,
    file,
    cli,
    kubectl,
    apply,
    text: async (...args) => succeeded(await cli(args)),
    value: async (...args) => JSON.parse(succeeded(await cli([...args, "-o", "json"]))),
    app(name, spec?) {
      const manifest = application(name, { repoURL: repository.url, path: name }, spec);
      return { ...manifest, metadata: { ...manifest.metadata, namespace } };
    },
  };
}
