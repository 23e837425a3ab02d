import { expect } from "vitest";
import { readClusterConfig } from "../../../../lib/adapters/cluster/config.ts";
import { parseYaml } from "../../../../lib/kube/yaml/yaml.ts";
import { selfSigned } from "../../../support/certificates.ts";
import { SHOP } from "../../../support/docs/desk.ts";
import { startClusterAndServiceFor } from "../../../support/docs/servers.ts";
import { application, argoSecret, configMap, deployment } from "../../../support/fixtures.ts";
import { eventually, succeeded } from "../../../support/processes.ts";
import { KUBERNETES } from "../../../support/programs.ts";

const onProd = (path) =>
  application("shop", { repoURL: SHOP, path }, { destination: { name: "prod", namespace: "shop" } });

/** `examples/database`, with its CRD in the cluster. */
async function startDatabase(desk) {
  const { cluster, service } = await startClusterAndServiceFor(desk);
  desk.copyExample("database");
  await cluster.sync("manifests/definition.yaml");
  await eventually("the CRD", () => cluster.sync("manifests/database.yaml"));
  return { cluster, service };
}

export const examples = [
  {
    page: "docs/cluster-access.md",
    blocks: ["kind: Secret"],
    needs: KUBERNETES,
    async run(desk, secret) {
      const { cluster, service } = await startDatabase(desk);
      await eventually(
        "its schema",
        async () => (await cluster.kubectl("explain database.spec.storage")).code === 0,
      );
      await desk.push({ "shop/database.yaml": desk.read("manifests/database.yaml") });
      await service.register(secret, onProd("shop"));
      const { objects } = (await service.api("GET", "/applications/shop/objects")).body;
      expect(objects).toMatchObject([{ kind: "Database", schemaFrom: "cluster" }]);
    },
  },
  {
    page: "docs/cluster-access.md",
    blocks: ["awsAuthConfig"],
    // Signing in needs EKS, so this goes as far as the worker's reading of it.
    async run(_, config) {
      const ca = selfSigned("prod").certificate;
      const credentials = readClusterConfig(config.replace("PEM-IN-BASE64", btoa(ca)));
      expect(credentials).toEqual({ token: expect.any(Function), tls: { ca } });
    },
  },
  {
    page: "docs/dependencies.md",
    blocks: ["driftgate.io/data-outputs", "state: waiting"],
    needs: KUBERNETES,
    async run(desk, excerpts, unsatisfied) {
      const { cluster, service } = await startDatabase(desk);
      const manifests = ["database", "web"].map(
        (name) => desk.read(`manifests/${name}.yaml`).split("---")[0],
      );
      const parsed = (texts) => texts.map((text) => parseYaml(text, "block"));
      expect(parsed(manifests)).toMatchObject(parsed(excerpts.split("---")));

      const status = '{"status":{"phase":"Creating"}}';
      succeeded(
        await cluster.kubectl(`patch database/orders --subresource=status --type=merge -p ${status}`),
      );
      await desk.push();
      const config = JSON.stringify({
        bearerToken: "THE-TOKEN",
        tlsClientConfig: { caData: "PEM-IN-BASE64" },
      });
      const prod = argoSecret("cluster", "prod", {
        name: "prod",
        server: "https://prod.example.test",
        config,
      });
      await service.register(prod, onProd("manifests"));
      expect((await service.status("shop")).dependency.unsatisfied).toEqual(parseYaml(unsatisfied, "block"));
    },
  },
  {
    page: "docs/sync.md",
    blocks: ["kind: Secret", "$ driftgate sync"],
    needs: KUBERNETES,
    async run(desk, secret, transcript) {
      const { cluster, service } = await startClusterAndServiceFor(desk);
      await desk.push({ "shop/all.yaml": [deployment({ image: "web:1" }), configMap("old")] });
      await service.register(secret, onProd("shop"));
      await desk.run("driftgate sync shop");
      await desk.push({ "shop/all.yaml": deployment({ image: "web:2" }) });
      await desk.run(transcript);
      expect(succeeded(await cluster.kubectl("get deployment/web -o jsonpath={..image}"))).toBe("web:2");
      expect((await cluster.kubectl("get configmap/old")).stderr).toContain("NotFound");
    },
  },
];
