import { describe, expect, test } from "vitest";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { planOf } from "../../../lib/plan/model/plan.ts";
import { diffObjects } from "../../../lib/plan/objects/diff-objects.ts";
import { withHashedLinked } from "../../../lib/plan/objects/hashed/link.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import { assessed } from "../../support/checks.ts";
import { rendered } from "../../support/diff.ts";
import { configMap, deployment, secret } from "../../support/fixtures.ts";

const [OLD, NEW] = ["5t6b8c2d4f", "7g2f8h9k4m"];
const map = (name, data, namespace = "shop") => configMap(name, data, { namespace });
const user = (name, metadata = {}) =>
  deployment({ container: { envFrom: [{ configMapRef: { name } }] }, metadata });
const hashed = (hash, fields, metadata = {}) =>
  secret(`db-${hash}`, fields, { namespace: "shop", ...metadata });

async function planned(old, next, options = {}) {
  const plan = planOf({ base: "a", head: "b" }, (await assessed(old, next, options)).applications);
  const resources = plan.applications.flatMap(({ resources }) => resources);
  const edits = resources.filter(({ supersedes }) => supersedes);
  const pairs = edits.map(({ name, supersedes }) => `${supersedes.name} ${name}`);
  const changes = edits.flatMap(({ supersedes }) =>
    supersedes.changes.map(({ type, path }) => `${type} ${path}`),
  );
  return { ...plan, resources, pairs, changes, text: planText(plan, { colour: false }) };
}

const edit = (old, next) =>
  [
    [map(old, { a: "1" }), user(old)],
    [map(next, { a: "2" }), user(next)],
  ] as const;

test("an edit is one update, and the JSON keeps the create and the delete", async () => {
  const { text, summary, resources } = await planned(...edit(`app-${OLD}`, `app-${NEW}`));
  expect(text).toContain(`
  ~ update       ConfigMap shop/app (its name gets a new hash)
      data.a: "1" -> "2"
  ~ update       Deployment shop/web (uses the edited ConfigMap app)

`);
  expect(text).toContain("Summary: 2 update\n");
  expect(summary).toMatchObject({ create: 1, update: 1, delete: 1, superseded: 1, destructive: 0 });
  expect(resources).toMatchObject([
    { action: "delete", supersededBy: `app-${NEW}`, removal: { fate: "pruned" } },
    { action: "create", supersedes: { name: `app-${OLD}`, baseName: "app" } },
    { changes: [{ new: `app-${NEW}`, follows: ["ConfigMap app"] }] },
  ]);
});

test("an old one that nothing prunes is said to be left running", async () => {
  const { text } = await planned(...edit(`app-${OLD}`, `app-${NEW}`), {
    spec: { syncPolicy: { automated: {} } },
  });
  expect(text).toContain("the old one is left running: automated pruning is off");
});

test("many edits are no mass deletion, and similar names and namespaces are kept apart", async () => {
  const names = [...Array(12).keys()].map((i) => `app${"-x".repeat(i)}`);
  const side = (hash) =>
    ["a", "b"].flatMap((space) =>
      names.map((name) => map(`${name}-${hash}`, { [name + space]: hash }, space)),
    );
  const { changes, massDeletion, summary } = await planned(side(OLD), side(NEW));
  expect([massDeletion, summary.superseded, summary.destructive]).toEqual([undefined, 24, 0]);
  expect(changes.every((change) => change.startsWith("change "))).toBe(true);
});

test.each([
  ["app-1a2b3c4d", "app-99887766"],
  ["app-0af31", "app-77c02"],
  [`app-${"0a".repeat(32)}`, `app-${"1b".repeat(32)}`],
])("a chart's %s pairs with %s", async (old, next) => {
  expect((await planned(...edit(old, next))).pairs).toEqual([`${old} ${next}`]);
});

test("the same name in another namespace does not keep a pair apart", async () => {
  const other = [map(`app-${OLD}`, { a: "1" }, "other"), user(`app-${OLD}`, { namespace: "other" })];
  const [old, next] = edit(`app-${OLD}`, `app-${NEW}`);
  expect((await planned([...old, ...other], [...next, ...other])).pairs).toHaveLength(1);
});

test.each([
  ["dates", ...edit("app-20240101", "app-20250101")],
  ["words", ...edit("app-decade", "app-facade")],
  ["words of ten letters", ...edit("app-production", "app-stagingenv")],
  ["hashes of two lengths", ...edit("app-1a2b3c4d", `app-${NEW}`)],
  ["a renamed generator", ...edit(`app-${OLD}`, `web-${NEW}`)],
  ["a suffix that is turned on", ...edit("app", `app-${NEW}`)],
  ["a suffix that is turned off", ...edit(`app-${OLD}`, "app")],
  ["ids that nothing refers to", [map("tenant-1a2b3c4d", { a: "1" })], [map("tenant-5e6f7a8b", { a: "2" })]],
  ["unrelated contents", [map(`app-${OLD}`, { a: "1" })], [map(`app-${NEW}`, { b: "1" })]],
  ["equal contents", [map(`app-${OLD}`, { a: "1" })], [map(`app-${NEW}`, { a: "1" })]],
  ["two namespaces", [map(`app-${OLD}`, { a: "1" })], [map(`app-${NEW}`, { a: "2" }, "other")]],
  ["two kinds", [map(`db-${OLD}`, { a: "1" })], [hashed(NEW, { stringData: { a: "2" } })]],
  [
    "two that leave",
    [map(`app-${OLD}`, { a: "1" }), map("app-bcdf245678", { a: "3" })],
    [map(`app-${NEW}`, { a: "2" })],
  ],
  [
    "an old name that is still used",
    [map(`app-${OLD}`, { a: "1" }), user(`app-${OLD}`)],
    [map(`app-${NEW}`, { a: "2" }), user(`app-${OLD}`)],
  ],
])("%s stay a destructive delete and a create", async (_, old, next) => {
  const { pairs, summary } = await planned(old, next);
  expect(pairs).toEqual([]);
  expect(summary.destructive).toBeGreaterThan(0);
});

test("an immutable one is not said to be replaced", async () => {
  const side = (hash) => [{ ...map(`app-${hash}`, { a: hash }), immutable: true }];
  const { text, changes } = await planned(side(OLD), side(NEW));
  expect(changes).toEqual(["change data.a"]);
  expect(text).not.toMatch(/immutable|replace/);
});

describe("a workload", () => {
  const side = (hash, more) => [
    hashed(hash, { stringData: { a: `CANARY-${hash.charAt(0)}` } }),
    more(`db-${hash}`),
  ];
  const shown = async (old, next = old) => (await planned(side(OLD, old), side(NEW, next))).text;

  test.each([
    { where: "a volume", pod: (name) => ({ volumes: [{ name: "db", secret: { secretName: name } }] }) },
    { where: "a keyed list", pod: (name) => ({ imagePullSecrets: [{ name }] }) },
    { where: "an argument", container: (name) => ({ args: [`--secret=shop/${name}`] }) },
    { where: "a script", container: (name) => ({ args: [`set -e\nload ${name}\nrun\n`] }) },
  ])("that follows in $where takes one line", async ({ pod, container }) => {
    const text = await shown((name) => deployment({ pod: pod?.(name), container: container?.(name) }));
    expect(text).toContain("(uses the edited Secret db)");
    expect(text).not.toContain("spec.template");
  });

  test("keeps its other changes, even in the same text", async () => {
    const running = (flag) => (name) => deployment({ container: { args: [`${name} ${flag}`] } });
    expect(await shown(running("--safe"), running("--unsafe"))).toContain("--unsafe");
  });

  test("that cannot take the new name says so", async () => {
    const job = (name) => {
      const { template } = deployment({
        pod: { restartPolicy: "Never" },
        container: { envFrom: [{ secretRef: { name } }] },
      }).spec;
      return {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name: "once", namespace: "shop" },
        spec: { template },
      };
    };
    expect(await shown(job)).toMatch(/must replace Job shop.once.*\n.*secretRef.name/);
  });
});

describe("a Secret", () => {
  const old = hashed(
    OLD,
    { stringData: { same: "CANARY-same", edited: "CANARY-1", gone: "CANARY-gone" } },
    { annotations: { checksum: "1" } },
  );
  const next = hashed(
    NEW,
    { data: { same: btoa("CANARY-same"), edited: btoa("CANARY-2"), added: btoa("CANARY-3") } },
    { annotations: { checksum: "1" } },
  );

  test("names the keys that change, and no value", async () => {
    const plan = await planned([old], [next]);
    expect(plan.changes).toEqual(["add data.added", "change data.edited", "remove data.gone"]);
    expect(JSON.stringify(plan)).not.toMatch(/CANARY|Q0FOQVJZ|hmac/);
  });

  test("keeps digests that cover its whole name, as the guard stores them", () => {
    const [before, after] = rendered(old, next);
    expect(before.manifest.data.same).not.toBe(after.manifest.data.same);
  });

  test("that an earlier release stored lists every key, and says why", async () => {
    const sides = { old: rendered(old).map(({ baseMasks, ...stored }) => stored), next: rendered(next) };
    const options = { kindOf: createCatalog([]) };
    const [, created] = await withHashedLinked(
      await diffObjects(sides.old, sides.next, options),
      sides,
      options,
    );
    expect(created.supersedes.changes.map(({ path }) => path)).toContain("data.same");
    expect(created.warnings).toEqual([expect.stringContaining("cannot be compared")]);
  });
});
