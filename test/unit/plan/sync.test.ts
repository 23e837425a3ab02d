import { describe, expect, test } from "vitest";
import { parseInstallation } from "../../../lib/argo/installation/installation.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { IN_CLUSTER } from "../../../lib/kube/identity.ts";
import { diffApplication } from "../../../lib/plan/application.ts";
import { rendered } from "../../support/diff.ts";
import { application, configMap, deployment, secret } from "../../support/fixtures.ts";

const inShop = { namespace: "shop" };
const annotated = (manifest, annotations) => ({
  ...manifest,
  metadata: { ...manifest.metadata, annotations },
});
const asHook = (manifest, phase, more = {}) =>
  annotated(manifest, { "argocd.argoproj.io/hook": phase, ...more });
const forced = (manifest) =>
  annotated(manifest, { "argocd.argoproj.io/sync-options": "Force=true,Replace=true" });
const conf = (value, name = "conf") => configMap(name, { a: value }, inShop);
const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
const job = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "migrate", ...inShop },
  spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "job", image: "job:1" }] } } },
};
const claim = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data", ...inShop },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

function side(
  manifests,
  { options = [], automated = { prune: true }, policy = {}, metadata = {}, ...spec } = {},
) {
  const syncPolicy = { automated, syncOptions: options, ...policy };
  const written = application("shop", { repoURL: "https://git.test/a.git" }, { syncPolicy, ...spec });
  return {
    application: { ...written, metadata: { name: "shop", namespace: "argocd", ...metadata } },
    server: IN_CLUSTER.server,
    objects: rendered(...manifests),
    kindOf: createCatalog([]),
    warnings: [],
  };
}

async function planSides(old, next, more = {}) {
  const diff = await diffApplication({ old, next, installation: parseInstallation([]), ...more });
  const line = ({ action, name, removal }) => `${action} ${name}${removal ? ` (${removal.fate})` : ""}`;
  return { ...diff, brief: diff.resources.map(line), notes: diff.warnings.map(({ message }) => message) };
}

const plan = (old, next, settings = {}) => planSides(side(old, settings), side(next, settings));

const REPLICAS = {
  ignoreDifferences: [{ group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] }],
};
const extraneous = annotated(conf("1", "extra"), {
  "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
});

describe("a change that Argo CD does not see", () => {
  const keys = (stringData) => secret("key", { stringData }, inShop);
  const changes = [
    { cause: "hooks", old: [asHook(conf("1", "h"), "PreSync")], next: [asHook(conf("2", "h"), "PreSync")] },
    { cause: "hooks", old: [], next: [asHook(job, "PostSync")] },
    { cause: "hooks", old: [asHook(conf("1", "h"), "PreSync")], next: [conf("1", "h")] },
    {
      cause: "ignoreDifferences",
      old: [deployment()],
      next: [deployment({ replicas: 5 })],
      settings: REPLICAS,
    },
    { cause: "IgnoreExtraneous", old: [extraneous], next: [] },
    {
      cause: "replace",
      old: [keys({ a: "1", b: "2" })],
      next: [keys({ a: "1" })],
      settings: { options: ["Replace=true"] },
    },
  ];

  test.each(changes)(
    "starts no sync, and runs nothing else: $cause",
    async ({ cause, old, next, settings }) => {
      const rest = [conf("1"), forced(claim)];
      const { deferred, resources } = await plan([...old, ...rest], [...next, ...rest], settings);
      expect(deferred).toEqual({ code: "no-difference", message: expect.stringContaining(cause) });
      expect(resources).toHaveLength(1);
    },
  );

  test.each(changes)("goes with any other change: $cause", async ({ old, next, settings }) => {
    const { deferred, resources } = await plan([...old, conf("1")], [...next, conf("2")], settings);
    expect([deferred, resources.length]).toEqual([undefined, 2]);
  });

  test("starts driftgate's own sync", async () => {
    const installation = { ...parseInstallation([]), syncedServers: new Set([IN_CLUSTER.server]) };
    const [{ old, next }] = changes;
    expect(await planSides(side(old), side(next), { installation })).not.toHaveProperty("deferred");
  });

  test("is one that it sees if a field beside the ignored one changes", async () => {
    const next = deployment({ replicas: 5, image: "web:2" });
    expect(await plan([deployment()], [next], REPLICAS)).not.toHaveProperty("deferred");
  });
});

test("a difference that only Argo CD sees runs the hooks, though no object changes", async () => {
  const objects = (stringData) => [secret("key", { stringData }, inShop), asHook(job, "PreSync")];
  const { brief, hooks } = await plan(objects({ a: "1", b: "2" }), objects({ a: "1" }));
  expect([brief, hooks]).toEqual([[], ["Job shop/migrate (PreSync)"]]);
});

test("a leftover starts a sync only if pruning is on, even one with Prune=false", async () => {
  const kept = annotated(conf("1"), { "argocd.argoproj.io/sync-options": "Prune=false" });
  expect((await plan([kept, forced(claim)], [forced(claim)])).brief).toEqual([
    "delete conf (left)",
    "replace data",
  ]);
  const off = await plan([kept, forced(claim)], [forced(claim)], { automated: {} });
  expect([off.brief, off.deferred]).toEqual([["delete conf (left)"], undefined]);
});

test("with skip-reconcile, nothing is written or deleted", async () => {
  const metadata = { annotations: { "argocd.argoproj.io/skip-reconcile": "True" } };
  const { brief, deferred } = await plan([conf("1"), claim], [conf("2")], { metadata });
  expect([brief, deferred.code]).toEqual([["update conf", "delete data (left)"], "skip-reconcile"]);
});

describe("without a new commit", () => {
  const objects = (value) => [conf(value), asHook(job, "PreSync"), forced(claim)];
  const planWith = (automated) =>
    planSides(side(objects("1"), { automated }), side(objects("2"), { automated }), { hasNewCommit: false });

  test("no sync starts", async () => {
    expect((await planWith({})).deferred.code).toBe("already-synced");
  });

  test("a self-heal writes only what differs, and runs no hook", async () => {
    const { brief, deferred, hooks } = await planWith({ selfHeal: true });
    expect([brief, deferred, hooks]).toEqual([["update conf"], undefined, undefined]);
  });
});

describe("RespectIgnoreDifferences=true", () => {
  const options = ["RespectIgnoreDifferences=true"];

  test("leaves an ignored field out, and says so", async () => {
    const alone = await plan([deployment()], [deployment({ replicas: 9 })], { ...REPLICAS, options });
    expect([alone.brief, alone.notes]).toEqual([[], [expect.stringContaining("at spec.replicas")]]);
    const beside = await plan([deployment()], [deployment({ replicas: 9, image: "web:2" })], {
      ...REPLICAS,
      options,
    });
    expect(beside.resources[0].changes.map(({ steps }) => steps.at(-1))).toEqual(["image"]);
  });

  test("neither adds nor removes an ignored key, and creates an object whole", async () => {
    const settings = {
      options,
      ignoreDifferences: [{ kind: "ConfigMap", jsonPointers: ["/data/a", "/data/b"] }],
    };
    expect((await plan([conf("1")], [configMap("conf", { b: "1" }, inShop)], settings)).brief).toEqual([]);
    const { resources } = await plan([], [conf("1")], settings);
    expect(resources[0].changes).toContainEqual(expect.objectContaining({ new: { a: "1" } }));
  });
});

describe("an unchanged object", () => {
  const beside = (object, settings) => plan([conf("1"), object], [conf("2"), object], settings);

  test("is left alone by an apply", async () => {
    expect(await beside(job)).toMatchObject({ brief: ["update conf"], unchanged: 1 });
  });

  test("fails the sync if it is a Job under Replace=true", async () => {
    const { resources } = await beside(job, { options: ["Replace=true"] });
    expect(resources[1]).toMatchObject({ name: "migrate", replacement: { sync: "fails" } });
  });

  test("fails the sync if it is too large for the client-side apply that the change turns to", async () => {
    const large = conf("x".repeat(300_000), "large");
    const old = side([conf("1"), large], { options: ["ServerSideApply=true"] });
    const { resources } = await planSides(old, side([conf("2"), large]));
    expect(resources[1]).toMatchObject({ name: "large", refusal: expect.stringContaining("256 KiB") });
  });

  test("is recreated under Force=true,Replace=true, which for a Job is a run", async () => {
    expect((await beside(forced(deployment()))).brief).toEqual(["update conf", "replace web"]);
    expect((await beside(forced(claim))).resources[1].dataAtRisk).toBeDefined();
    expect((await beside(forced(job))).hooks).toEqual(["Job shop/migrate (Force=true,Replace=true)"]);
  });

  test("is spared by ApplyOutOfSyncOnly=true, unless it is a hook", async () => {
    const settings = { options: ["ApplyOutOfSyncOnly=true"] };
    expect((await beside(forced(claim), settings)).brief).toEqual(["update conf"]);
    expect((await beside(asHook(claim, "PreSync"), settings)).brief).toEqual(["update conf", "replace data"]);
  });

  test("runs on sync only if its hook does", async () => {
    expect((await beside(asHook(job, "PostSync"))).hooks).toEqual(["Job shop/migrate (PostSync)"]);
    expect((await beside(asHook(job, "PostDelete"))).hooks).toBeUndefined();
  });
});

describe("an object that is never applied", () => {
  const helmTest = (manifest) => annotated(manifest, { "helm.sh/hook": "test" });

  test.each([asHook(job, "Skip"), helmTest(job)])(
    "is a note when it comes, and nothing when it goes",
    async (object) => {
      const coming = await plan([conf("1")], [conf("1"), object]);
      expect([coming.brief, coming.notes]).toEqual([
        [],
        [expect.stringContaining("never applied: Job shop/migrate")],
      ]);
      expect((await plan([conf("1"), object], [conf("1")])).brief).toEqual([]);
    },
  );

  test("stays if it gets hook: Skip, and is pruned if it becomes a Helm test", async () => {
    expect((await plan([conf("1"), claim], [conf("1"), asHook(claim, "Skip")])).brief).toEqual([]);
    expect((await plan([conf("1"), claim], [conf("1"), helmTest(claim)])).brief).toEqual([
      "delete data (pruned)",
    ]);
  });
});

test("a database that leaves Git puts its data at risk", async () => {
  const database = {
    apiVersion: "postgresql.cnpg.io/v1",
    kind: "Cluster",
    metadata: { name: "db", ...inShop },
  };
  expect((await plan([conf("1"), database], [conf("1")])).resources).toMatchObject([
    { dataAtRisk: expect.any(String) },
  ]);
});

describe("driftgate's own sync", () => {
  const installation = { ...parseInstallation([]), syncedServers: new Set([IN_CLUSTER.server]) };
  const planOwn = (old, next) => planSides(side(old), side(next), { installation });

  test("makes no Namespace or kept claim anew to run it as a hook", async () => {
    const hooks = [
      asHook(namespace, "PreSync"),
      asHook(claim, "PreSync", { "helm.sh/resource-policy": "keep" }),
      asHook({ ...claim, metadata: { name: "scratch", ...inShop } }, "PreSync"),
    ];
    const { brief } = await planOwn([conf("1"), ...hooks], [conf("2"), ...hooks]);
    expect(brief).toEqual(["update conf", "replace scratch"]);
  });

  test("removes a key that leaves stringData", async () => {
    const objects = (stringData) => [secret("key", { stringData }, inShop)];
    const { resources } = await planOwn(objects({ a: "1", b: "2" }), objects({ a: "1" }));
    expect(resources).toMatchObject([{ action: "update", changes: [{ path: "data.b" }] }]);
  });
});

test("a claim that becomes a hook loses its data", async () => {
  const { resources, deferred } = await plan([conf("1"), claim], [conf("1"), asHook(claim, "PreSync")]);
  expect([resources, deferred]).toMatchObject([
    [{ action: "replace", dataAtRisk: expect.any(String) }],
    undefined,
  ]);
});

test("deleting an Application runs its deletion hooks, and deletes a claim that a hook left", async () => {
  const metadata = { finalizers: ["resources-finalizer.argocd.argoproj.io"] };
  const old = side([asHook(job, "PreDelete"), asHook(claim, "PreSync")], { metadata });
  const { brief, hooks } = await planSides(old, undefined);
  expect([brief, hooks]).toEqual([["delete data (pruned)"], ["Job shop/migrate (PreDelete)"]]);
});

describe("the destination's Namespace", () => {
  const options = ["CreateNamespace=true"];
  const managed = (level) => ({ options, policy: { managedNamespaceMetadata: { labels: { level } } } });

  test("is created for a new application, unless Git has it or it is in use", async () => {
    expect((await planSides(undefined, side([conf("1")], { options }))).brief).toEqual([
      "create shop",
      "create conf",
    ]);
    const inGit = await planSides(undefined, side([namespace], { options }));
    expect(inGit.resources).toMatchObject([{ file: "app.yaml" }]);
    expect((await plan([conf("1")], [conf("2")], { options })).brief).toEqual(["update conf"]);
  });

  test("gets managedNamespaceMetadata, which starts a sync", async () => {
    const objects = [asHook(job, "PreSync")];
    const { resources, hooks } = await planSides(
      side(objects, managed("low")),
      side(objects, managed("high")),
    );
    expect(resources).toMatchObject([
      { kind: "Namespace", action: "update", changes: [{ old: "low", new: "high" }] },
    ]);
    expect(hooks).toHaveLength(1);
  });

  test("takes with it what Prune=false would keep, unless its metadata is managed", async () => {
    const kept = annotated(claim, { "argocd.argoproj.io/sync-options": "Prune=false" });
    const sides = [[namespace, kept, conf("1")], [conf("1")]];
    expect((await plan(...sides)).brief).toEqual(["delete shop (pruned)", "delete data (pruned)"]);
    expect((await plan(...sides, managed("low"))).brief).toEqual([
      "delete shop (left)",
      "delete data (left)",
    ]);
  });

  test("may be missing where an application moves", async () => {
    const moved = (more) =>
      side([configMap("conf", {}, { namespace: "new" })], {
        destination: { name: "in-cluster", namespace: "new" },
        ...more,
      });
    const codes = async (next) => (await planSides(side([conf("1")]), next)).warnings.map(({ code }) => code);
    expect(await codes(moved())).toContain("missing-namespace");
    expect(await codes(moved({ options }))).not.toContain("missing-namespace");
  });
});
