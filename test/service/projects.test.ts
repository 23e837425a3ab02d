import { expect, test } from "vitest";
import { planImport } from "../../lib/service/registry/import/plan.ts";
import { listTracked } from "../../lib/service/registry/list.ts";
import { registerImport } from "../../lib/service/registry/register.ts";
import { unregister } from "../../lib/service/registry/unregister.ts";
import { application, argoSecret, configMap } from "../support/fixtures.ts";
import { inNamespace } from "../support/plan.ts";
import { clusterRole, project } from "../support/projects.ts";
import { startForge } from "../support/repositories.ts";
import { atEachWrite, outcomes, startService } from "../support/service.ts";

const strict = project("team", { clusterResourceWhitelist: [] });
const HOME = { destination: { name: "in-cluster", namespace: "argocd" } };

async function start(files) {
  const [forge, service] = [await startForge(), await startService()];
  const repository = await forge.repository();
  const first = await repository.commit({ "shop/a.yaml": configMap("a"), ...files });
  const app = (name, more = {}) =>
    application(name, { repoURL: repository.url, path: name }, { project: "team", ...more });
  const push = async (changes) => {
    await repository.commit(changes);
    return service.push(repository);
  };
  return { forge, repository, service, app, push, first };
}

test("a registered project fails an application, which keeps its claims, until the project changes or goes", async () => {
  const { service, app, push } = await start({});
  await service.register(strict, app("shop"));
  const run = await push({ "shop/role.yaml": clusterRole("read"), "shop/b.yaml": configMap("b") });
  expect(run.applications).toMatchObject([{ name: "shop", outcome: "failed", code: "forbidden" }]);
  expect((await service.status("shop")).conditions).toMatchObject([
    {
      type: "InvalidSpecError",
      message: expect.stringContaining("the project team does not permit ClusterRole read"),
    },
  ]);
  expect([(await service.claims("a")).length, (await service.claims("b")).length]).toEqual([1, 0]);

  expect(outcomes(await service.register(project("team")))).toEqual({ shop: "planned" });
  expect(await service.claims("b")).toHaveLength(1);
  expect(outcomes(await service.register(project("team", { description: "a team" })))).toEqual({});
  expect(outcomes(await service.register(strict))).toEqual({ shop: "failed" });

  const request = JSON.stringify({ resources: [{ kind: "AppProject", name: "team" }] });
  const { run: leaving } = await unregister(service.ports, request);
  await service.drain();
  expect(outcomes(await service.run(leaving.id))).toEqual({ shop: "planned" });
});

test("a rendered project counts in the push that changes it, and never overrides a registered one", async () => {
  const { service, app, push } = await start({ "projects/team.yaml": strict });
  await service.register(app("projects", HOME), app("shop"));
  const together = await push({
    "projects/team.yaml": project("team"),
    "shop/role.yaml": clusterRole("read"),
  });
  expect(outcomes(together)).toEqual({ projects: "planned", shop: "planned" });
  expect(outcomes(await push({ "projects/team.yaml": strict })).shop).toBe("failed");
  expect(await service.writesOf(service.tick)).toEqual([]);

  await service.register(strict);
  expect(outcomes(await push({ "projects/team.yaml": project("team") })).shop).toBe("failed");
});

test("a project that a crashed worker adopted goes when Git is reverted", async () => {
  const { repository, app, first } = await start({ "projects/a.yaml": configMap("p") });
  const after = await repository.commit({ "projects/team.yaml": project("team", { sourceRepos: [] }) });
  const resources = [app("projects", { ...HOME, project: "default" }), app("shop")];
  await atEachWrite({ repository, before: first, after, fault: "goes on", resources }, async (service) => {
    await service.tick();
    expect(
      (await listTracked(service.ports.store)).resources.map(({ kind, problem }) => problem ?? kind),
    ).toEqual(["Application", "Application"]);
  });
});

test("an import leaves projects in Git to their parents, and knows which ones do not exist", async () => {
  const { service, app } = await start({ "projects/team.yaml": strict });
  const resources = [{ group: "argoproj.io", kind: "AppProject", namespace: "argocd", name: "team" }];
  const live = (...manifests) => manifests.map((manifest) => inNamespace("argocd", manifest));
  const argo = {
    namespace: "argocd",
    applications: live({ ...app("projects", HOME), status: { resources } }, app("shop", { project: "gone" })),
    projects: live(project("default"), strict),
    sets: [],
    secrets: [],
    configMaps: [],
    tokens: [],
  };
  const { manifests } = planImport(argo, [], {});
  const source = { server: "https://hub.example.test", namespace: "argocd", uid: "1" };
  const { id } = await registerImport(service.ports, JSON.stringify({ source, resources: manifests }));
  await service.drain();
  expect(outcomes(await service.run(id))).toEqual({ projects: "planned", shop: "failed" });
  expect((await service.status("shop")).conditions[0].message).toContain('"gone" does not exist');

  const tracked = (await listTracked(service.ports.store)).resources;
  expect(tracked.find(({ name }) => name === "team")).toMatchObject({
    origin: "rendered",
    from: "argocd/projects",
  });
  for (const again of [argo, { ...argo, projects: undefined }]) {
    const { entries } = planImport(again, tracked, {});
    expect(entries.filter(({ action }) => !["unchanged", "follow"].includes(action))).toEqual([]);
  }
});

test("a repository Secret with a project opens a private repository to that project alone", async () => {
  const { forge, repository, service, app } = await start({ "till/b.yaml": configMap("b") });
  const secret = (more) =>
    argoSecret("repository", "deploy", { url: repository.url, password: "a-token", ...more });
  const till = app("till", { project: "other" });
  expect(outcomes(await service.register(secret({ project: "team" }), app("shop"), till))).toEqual({
    shop: "planned",
    till: "planned",
  });

  forge.intercept = (request, response) => request.headers.authorization || response.writeHead(401).end();
  expect(outcomes(await service.register(secret({})))).toEqual({ till: "planned" });
  expect((await service.register(secret({ project: "team" }))).applications).toMatchObject([
    {
      name: "till",
      outcome: "failed",
      message: expect.stringContaining("serves only the project team, and not other"),
    },
  ]);
});

test("an object of an excluded kind is not guarded", async () => {
  const { service, app } = await start({});
  await service.register(app("shop"));
  await service.register(configMap("argocd-cm", { "resource.exclusions": "[{kinds: [ConfigMap]}]" }));
  expect(await service.claims("a")).toEqual([]);
});

test("a project or a setting that holds a sync back cannot be unregistered", async () => {
  const { service, app } = await start({});
  const cluster = { name: "prod", server: "https://127.0.0.1:1" };
  await service.register(
    argoSecret("cluster", "prod", cluster, { "driftgate.io/sync": "true" }),
    configMap("argocd-cm", { "resource.exclusions": "[{kinds: [Secret]}]" }),
    strict,
    project("idle"),
    app("shop", { destination: { name: "prod", namespace: "shop" } }),
  );
  const leave = (kind, name) =>
    unregister(service.ports, JSON.stringify({ resources: [{ kind, name }], dryRun: true }));
  await expect(leave("AppProject", "team")).rejects.toThrow(
    "shop syncs under the rules of AppProject argocd/team",
  );
  await expect(leave("ConfigMap", "argocd-cm")).rejects.toThrow("syncs under the settings of");
  expect((await leave("AppProject", "idle")).resources).toHaveLength(1);
});

test.each([
  { syncPolicy: { automated: { prune: true } }, outcome: "failed" },
  { syncPolicy: { automated: {} }, outcome: "unaffected" },
])(
  "a project that leaves a parent with $syncPolicy makes its application $outcome",
  async ({ syncPolicy, outcome }) => {
    const { service, app, push } = await start({
      "projects/team.yaml": project("team"),
      "projects/idle.yaml": project("idle"),
    });
    await service.register(app("projects", { ...HOME, project: "default", syncPolicy }), app("shop"));
    expect(outcomes(await push({ "projects/team.yaml": null })).shop).toBe(outcome);
    expect(await service.writesOf(service.tick)).toEqual([]);
    expect((await listTracked(service.ports.store)).resources.map(({ name }) => name)).not.toContain("team");
    expect(outcomes(await push({ "projects/team.yaml": project("team") })).shop).not.toBe("failed");
  },
);
