import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SECRETS, startDev, webhookRegistration } from "../../support/dev.ts";
import { application, argoSecret, deployment, secret, stream } from "../../support/fixtures.ts";
import { startGitea } from "../../support/gitea.ts";
import { eventually, succeeded } from "../../support/processes.ts";
import { describeWith, KUBERNETES, programs } from "../../support/programs.ts";
import { createCheckout } from "../../support/repositories.ts";
import { useKubernetes } from "../../support/shared-kubernetes.ts";

const CANARY = "canary-3f9a1c";
const TRICKY = readFileSync("test/support/tricky-manifests.yaml", "utf8");

// One story, in order: each test starts from where the one before it ended.
describeWith(...KUBERNETES, "gitea")("a push to Gitea, guarded on a real API server", () => {
  let [folder, kube, gitea, dev, repository, checkout, giteaToken, release] = [];

  const kubectl = (command, options?) =>
    kube.kubectl(["--namespace=shop", ...(Array.isArray(command) ? command : command.split(" "))], {
      as: "developer",
      ...options,
    });
  const shop = (guard) =>
    application("shop", { repoURL: repository.url, path: "shop", targetRevision: "main" }, { guard });

  /** Waits for the pushed commit, and checks that Gitea's webhook brought it, not the schedule. */
  async function push(files) {
    const pushRuns = () => dev.output().split('"trigger":"push"').length;
    const [commit, before] = [await checkout.commit(files), pushRuns()];
    await checkout.git("push", repository.pushUrl, "main");
    await eventually(
      "the pushed revision",
      async () => (await dev.status("shop")).sync.revision === commit,
      30,
    );
    await eventually("the webhook's run", () => pushRuns() > before, 30);
    return commit;
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "driftgate-e2e-"));
    kube = await useKubernetes();
    gitea = await startGitea(programs);
    dev = await startDev({ data: join(folder, "data"), tls: kube.tls });
    repository = await gitea.createRepository("deploy", { private: true });
    checkout = await createCheckout(join(folder, "checkout"));
    await checkout.commit({ "shop/web.yaml": deployment({ image: "web:1" }) });
    await checkout.git("push", repository.pushUrl, "main");
    await repository.addWebhook({ url: `${dev.url}/git`, secret: SECRETS.DRIFTGATE_WEBHOOK_SECRET });

    succeeded(await kubectl("create namespace shop"));
    succeeded(await kubectl("apply -f -", { input: stream(deployment({ image: "web:1" })), as: "argocd" }));
    const url = `${dev.url}/admission/in-cluster/${await dev.token()}/validate`;
    succeeded(await kubectl("apply -f -", { input: stream(webhookRegistration(url, kube.tls.certificate)) }));
  });

  afterAll(async () => {
    await Promise.all([dev?.stop(), gitea?.stop()]);
    rmSync(folder, { recursive: true, force: true });
  });

  test("a private repository fails until its token is registered", async () => {
    const without = await dev.register(shop("enforce"));
    expect(without.applications).toMatchObject([
      { outcome: "failed", message: expect.stringContaining(`${repository.url}: HTTP 401`) },
    ]);

    giteaToken = await gitea.token("read:repository");
    const run = await dev.register(
      argoSecret("repo-creds", "gitea", { url: gitea.url, password: giteaToken }),
    );
    expect(run.applications).toMatchObject([{ name: "shop", outcome: "planned" }]);
  });

  test("kubectl set image is denied, naming the pushed commit", async () => {
    release = await push({ "shop/web.yaml": deployment({ image: "web:2" }) });
    succeeded(await kubectl("apply -f -", { input: stream(deployment({ image: "web:2" })), as: "argocd" }));
    await eventually(
      "the registration",
      async () => (await kubectl("set image deployment/web web=probe --dry-run=server")).code !== 0,
    );

    const denied = await kubectl("set image deployment/web web=web:hotfix");
    expect(denied.code).toBe(1);
    expect(denied.stderr).toContain(
      `application argocd/shop, shop/web.yaml at commit ${release.slice(0, 12)}`,
    );
    expect(denied.stderr).toContain(
      'spec.template.spec.containers[name="web"].image is changed; Git has "web:2"',
    );
    expect(succeeded(await kubectl("get deployment/web -o jsonpath={..image}"))).toBe("web:2");
  });

  test.each([
    { command: "rollout restart deployment/web" },
    { command: "label deployment/web team=checkout" },
    { command: "set env deployment/web DEBUG=1" },
    { command: "create configmap not-in-git" },
    { command: "scale deployment/web --replicas=6", as: "autoscaler" },
    { command: "annotate deployment/web note=replicas-differ-already" },
    { command: "scale deployment/web --replicas=3" },
    { command: "set image deployment/web web=web:ahead", as: "argocd" },
    { command: "set image deployment/web web=web:2" },
  ])("kubectl $command passes in silence", async ({ command, as = "developer" }) => {
    expect(await kubectl(command, { as })).toMatchObject({ code: 0, stderr: "" });
  });

  test.each([
    { command: "scale deployment/web --replicas=0", says: "spec.replicas is changed; Git has 3" },
    {
      command: "set image deployment/web web=web:3 --field-manager=argocd-controller",
      says: "image is changed",
    },
    { command: "delete deployment/web", says: "This request deletes it" },
    { command: "delete --raw /apis/apps/v1/namespaces/shop/deployments", says: "This request deletes it" },
  ])("kubectl $command is denied", async ({ command, says }) => {
    expect(await kubectl(command)).toMatchObject({ code: 1, stderr: expect.stringContaining(says) });
  });

  test("a later commit that leaves an object alone is not blamed for it", async () => {
    await push({
      "shop/tricky.yaml": TRICKY,
      "shop/api.yaml": secret("api", { stringData: { token: CANARY } }),
    });
    expect((await kubectl("set image deployment/web web=web:hotfix")).stderr).toContain(release.slice(0, 12));
  });

  test("anybody may create and re-apply what Git says, however the server respells it", async () => {
    // The custom resource can follow only once its CRD is served.
    const first = await kubectl("create --save-config -f -", { input: TRICKY });
    expect(first.stderr).not.toContain("driftgate");
    await eventually("the CRD", async () => (await kubectl("get cacti")).code === 0);
    for (const flags of ["", " --server-side --force-conflicts"]) {
      const result = await kubectl(`apply -f -${flags}`, { input: TRICKY });
      expect(result.stderr).not.toContain("driftgate");
      expect(result.stdout).toContain("cactus.example.test/saguaro");
    }
  });

  test.each([
    {
      object: "statefulset/db",
      patch: { spec: { template: { spec: { automountServiceAccountToken: null } } } },
      says: "automountServiceAccountToken is removed",
    },
    {
      object: "statefulset/db",
      patch: { spec: { template: { spec: { hostNetwork: true } } } },
      says: "hostNetwork is changed",
    },
    {
      object: "statefulset/db",
      patch: { metadata: { finalizers: [] } },
      says: 'finalizers[="example.test/keep"] is removed',
    },
    {
      object: "service/db",
      patch: { spec: { selector: { colour: "blue" } } },
      says: 'spec.selector is changed; Git has {"app":"db"}',
    },
    {
      object: "networkpolicy/db",
      patch: { spec: { ingress: [{ from: [{ namespaceSelector: {} }], ports: [{ port: 5432 }] }] } },
      says: "spec.ingress is changed",
    },
    {
      object: "cactus/saguaro",
      patch: { spec: { arms: [{ side: "left", length: 3 }] } },
      says: 'spec.arms[side="left"].length is changed',
    },
  ])("a patch of $object is denied: $says", async ({ object, patch, says }) => {
    const result = await kubectl(["patch", object, "--type=merge", "--patch", JSON.stringify(patch)]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(says) });
  });

  test("a Secret is guarded without its value showing", async () => {
    succeeded(
      await kubectl(`create secret generic api --from-literal=token=${CANARY} --from-literal=extra=1`),
    );
    const denied = await kubectl(["patch", "secret/api", "--patch", '{"stringData":{"token":"other"}}']);
    expect(denied.stderr).toContain("data.token is changed; Git has a secret value");
    for (const hidden of [CANARY, btoa(CANARY), giteaToken, "dg1."])
      expect(denied.stderr + dev.output()).not.toContain(hidden);
  });

  test("in warn mode the change goes through, with the same facts", async () => {
    await dev.register(shop("warn"));
    const warned = await kubectl("set image deployment/web web=web:hotfix");
    expect(warned.code).toBe(0);
    expect(warned.stderr).toContain(`shop/web.yaml at commit ${release.slice(0, 12)}`);
    expect(warned.stderr).toContain(
      'Warning: driftgate: spec.template.spec.containers[name="web"].image is changed; Git has "web:2"',
    );
  });

  test("an object that leaves Git is released", async () => {
    await push({ "shop/web.yaml": null });
    expect(await kubectl("delete deployment/web")).toMatchObject({ code: 0, stderr: "" });
  });

  test("a form-encoded webhook, an annotated tag and a deleted branch are followed", async () => {
    const tagged = await gitea.createRepository("tagged");
    await checkout.git("push", tagged.pushUrl, "main", "main:topic");
    await tagged.addWebhook({
      url: `${dev.url}/git`,
      secret: SECRETS.DRIFTGATE_WEBHOOK_SECRET,
      content_type: "form",
    });
    const follow = (name, targetRevision) =>
      application(name, [{ repoURL: tagged.url, ref: "values", targetRevision }]);
    await dev.register(follow("range", "1.x"), follow("topic", "topic"));

    await checkout.git("tag", "--annotate", "--message", "release", "v1.4.0", release);
    await checkout.git("push", tagged.pushUrl, "v1.4.0");
    await eventually("the tag", async () => (await dev.status("range")).sync.revisions?.[0] === release, 30);
    await checkout.git("push", tagged.pushUrl, ":topic");
    const [condition] = await eventually(
      "the failure",
      async () => {
        const { conditions } = await dev.status("topic");
        return conditions.length > 0 && conditions;
      },
      30,
    );
    expect(condition.message).toContain('has no branch, tag or commit "topic"');
  });
});
