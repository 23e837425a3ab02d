import { createHmac } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { applyMergePatch } from "../../../../lib/base/merge-patch.ts";
import { clusterId, IN_CLUSTER, objectId } from "../../../../lib/kube/identity.ts";
import { parseYaml } from "../../../../lib/kube/yaml/yaml.ts";
import { sign } from "../../../support/dev.ts";
import { SHOP } from "../../../support/docs/desk.ts";
import { startServiceFor } from "../../../support/docs/servers.ts";
import { application, argoSecret, configMap } from "../../../support/fixtures.ts";
import { startProcess } from "../../../support/processes.ts";
import { startService } from "../../../support/service.ts";

async function startWithShop(desk) {
  const service = await startServiceFor(desk);
  desk.copyExample("shop");
  await desk.push();
  return service;
}

export const examples = [
  {
    page: "docs/running.md",
    blocks: ["dev --port"],
    // The port may be taken.
    async run(desk, commands) {
      const command = commands.replace(/--port \d+/, "--port 0");
      const dev = startProcess("bash", ["-c", `exec ${command}`], { cwd: desk.folder, env: desk.env });
      onTestFinished(() => dev.stop());
      await dev.ready(() => /DRIFTGATE_URL=.*\n/.test(dev.output()));
      expect((await fetch(`${/DRIFTGATE_URL=(.*)/.exec(dev.output())[1]}/healthz`)).status).toBe(200);
    },
  },
  {
    page: "docs/http-api.md",
    blocks: ['"summary"'],
    async run(desk, shown) {
      const service = await startWithShop(desk);
      await desk.push({ "blog/settings.yaml": configMap("blog") });
      const blog = application("blog", { repoURL: SHOP, path: "blog" });
      await service.register(blog);
      // A registration, since the schedule may take a push in before its webhook does.
      const run = await service.register(desk.read("application.yaml"), blog);
      const varying = { id: /^[\da-f]{12}-[\da-f]{16}$/, revision: /^[\da-f]{40}$/ };
      expect(run).toMatchObject(
        JSON.parse(shown, (key, value) => (varying[key] ? expect.stringMatching(varying[key]) : value)),
      );
    },
  },
  {
    page: "docs/webhooks.md",
    blocks: ["whsec_"],
    async run(desk, command) {
      const service = await startServiceFor(desk);
      const [token] = await desk.run(command);
      const key = Buffer.from(/^whsec_(.*)\n$/.exec(token)[1], "base64");
      const body = JSON.stringify({ object_kind: "push", project: { web_url: desk.repository.url } });
      const seconds = Math.floor(Date.now() / 1000);
      const headers = {
        "x-gitlab-event": "Push Hook",
        "webhook-id": "1",
        "webhook-timestamp": seconds,
        "webhook-signature": `v1,${createHmac("sha256", key).update(`1.${seconds}.${body}`).digest("base64")}`,
      };
      expect([200, 202]).toContain((await service.send("POST", "/git", { headers, body })).status);
    },
  },
  {
    page: "docs/pull-requests.md",
    blocks: ["kind: Secret"],
    async run(desk, secret) {
      const service = await startWithShop(desk);
      desk.forge.intercept = ({ headers }, response) => {
        if (!atob(headers.authorization?.replace("Basic ", "") ?? "").endsWith(":THE-TOKEN"))
          response.writeHead(401).end();
      };
      const { applications } = await service.register(secret, desk.read("application.yaml"));
      expect(applications).toMatchObject([{ name: "shop", outcome: "planned" }]);
    },
  },
  {
    page: "docs/pull-requests.md",
    blocks: ["plan-forks"],
    async run(desk, annotation) {
      const service = await startWithShop(desk);
      desk.edit("manifests/deployment.yaml", "replicas: 3", "replicas: 4");
      await desk.run("git commit --all --message fork && git push origin HEAD:refs/pull/1/head");
      const body = JSON.stringify({
        action: "opened",
        number: 1,
        repository: { html_url: desk.repository.url },
      });
      const headers = { "x-github-event": "pull_request", "x-hub-signature-256": `sha256=${sign(body)}` };
      const open = async () => service.ended((await service.send("POST", "/git", { headers, body })).body.id);

      const secret = argoSecret("repository", "deploy", { url: SHOP });
      await service.register(secret, desk.read("application.yaml"));
      expect(await open()).not.toHaveProperty("plan");
      await service.register(applyMergePatch(secret, parseYaml(annotation, "block")));
      expect(await open()).toHaveProperty("plan.url");
    },
  },
  {
    page: "docs/storage.md",
    blocks: ['"f:spec"'],
    async run(desk, shown) {
      const service = await startService();
      desk.copyExample("shop");
      await desk.push();
      await service.registerText(desk.read("application.yaml"));
      const cluster = clusterId(IN_CLUSTER.server);
      const id = objectId({ cluster, group: "", plural: "services", namespace: "shop", name: "web" });
      const [{ claims }] = await service.ports.store.readObjects([id]);
      expect(claims).toMatchObject([{ declared: JSON.parse(shown) }]);
    },
  },
];
