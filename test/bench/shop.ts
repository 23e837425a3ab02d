// The fleet that several benchmarks share: directory applications of five objects each.
import { join } from "node:path";
import { startGitServer } from "../../cli/commands/demo/git-server.ts";
import { yamlStream } from "../../lib/views/yaml.ts";
import { createCheckout } from "../support/checkout.ts";
import { application, configMap, deployment, review, secret } from "../support/fixtures.ts";

function objectsOf(name, version) {
  const metadata = { name, namespace: "shop", labels: { app: name, version: `v${version}` } };
  const container = {
    ports: [{ containerPort: 8080 }],
    env: ["A", "B", "C"].map((key) => ({ name: key, value: name })),
    resources: { requests: { cpu: "100m", memory: "64Mi" } },
    readinessProbe: { httpGet: { path: "/healthz", port: 8080 } },
  };
  return [
    deployment({ image: `${name}:${version}`, metadata, container }),
    {
      apiVersion: "v1",
      kind: "Service",
      metadata,
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] },
    },
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    configMap(name, { release: `${version}` }, metadata),
    secret(name, { stringData: { token: `${name}-${version}` } }, metadata),
  ];
}

export const filesAt = (names, version) =>
  Object.fromEntries(names.map((name) => [`apps/${name}/all.yaml`, yamlStream(objectsOf(name, version))]));

export const applicationOf = (name, repoURL, options?) =>
  application(name, { repoURL, path: `apps/${name}` }, options);

/** The application's Deployment, with the image of `version`. */
export function deploymentOf(name, version = 1) {
  const [first] = objectsOf(name, 1);
  first.spec.template.spec.containers[0].image = `${name}:${version}`;
  return first;
}

export const imageChange = (name, from, to) => review(deploymentOf(name, from), deploymentOf(name, to));

/** What `kubectl rollout restart` does. Git does not declare the annotation. */
export function restart(name) {
  const [before, after] = [deploymentOf(name), deploymentOf(name)];
  before.spec.template.metadata.annotations = { restartedAt: "1" };
  after.spec.template.metadata.annotations = { restartedAt: "2" };
  return review(before, after);
}

/** A repository with every application at version 1, served over HTTP. */
export async function startRepository(folder, names) {
  const checkout = await createCheckout(join(folder, "deploy.git"));
  await checkout.git("config", "uploadpack.allowFilter", "true");
  await checkout.git("config", "uploadpack.allowAnySHA1InWant", "true");
  await checkout.commit(filesAt(names, 1));
  const { url, stop } = await startGitServer(folder);
  return { ...checkout, url: `${url}/deploy.git`, stop };
}
