// The finding on a mass deletion, and what the findings of a top rest on.

import { describe, expect, test } from "vitest";
import { configMap, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, chart, parent, startPlanning } from "../../support/plan.ts";

const maps = (prefix, count) =>
  stream(...Array.from({ length: count }, (_, i) => configMap(`${prefix}-${i}`)));
const cascading = (name, path = name) => {
  const { metadata, ...rest } = app(name, AUTOMATED, { path });
  return { ...rest, metadata: { ...metadata, finalizers: ["resources-finalizer.argocd.argoproj.io"] } };
};
/** An application with `count` objects that may go, beside one that stays. */
const filesOf = (name, count, application = cascading(name)) => ({
  [`apps/${name}.yaml`]: application,
  [`${name}/keep.yaml`]: configMap(`${name}-keep`),
  [`${name}/many.yaml`]: maps(name, count),
});
const waiving = (waiver) => ({
  "driftgate.yaml": JSON.stringify({ failOn: "error", waivers: [{ code: "mass-deletion", ...waiver }] }),
});
const linesOf = ({ plan }) =>
  plan.findings.map(
    ({ severity, object, message, file, waived }) =>
      `${waived ? "waived" : severity} ${object.name} (${file}): ${message}`,
  );

test("a small deletion does not hide a large one", async () => {
  const { plan } = await startPlanning({ ...filesOf("shop", 22), ...filesOf("blog", 1, app("blog")) });
  const result = await plan({ "shop/many.yaml": null, "blog/keep.yaml": "", "blog/many.yaml": "" });
  expect(result.plan.massDeletion).toBe("24 objects leave Git");
  expect(linesOf(result)).toEqual([
    "error shop (shop/many.yaml): loses 22 objects, which are deleted",
    "warning blog (blog/many.yaml): loses all its 2 objects, which stay in the cluster for now",
  ]);
});

test("the waiver of one application covers no other", async () => {
  const { plan } = await startPlanning({
    ...filesOf("shop", 22),
    ...filesOf("blog", 25),
    ...waiving({ object: "Application argocd/blog" }),
  });
  const result = await plan({ "shop/many.yaml": null, "blog/many.yaml": null });
  expect([result.code, linesOf(result)]).toEqual([
    2,
    [expect.stringMatching(/^waived blog/), expect.stringMatching(/^error shop/)],
  ]);
});

test.each([
  [{ object: "Application argocd/a" }, 2],
  [{ object: "*", application: "a" }, 2],
  [{ object: "Application argocd/*" }, 1],
])("small deletions share a finding, and under the waiver %j the plan ends with %i", async (waiver, code) => {
  const { plan } = await startPlanning({
    ...filesOf("a", 3),
    ...filesOf("b", 1),
    ...filesOf("c", 1),
    ...filesOf("d", 1),
    ...waiving(waiver),
  });
  const result = await plan({ "apps/a.yaml": null, "apps/b.yaml": null, "apps/c.yaml": null });
  expect(result.code).toBe(code);
  expect(linesOf(result)).toEqual([
    expect.stringContaining(
      "* (apps/a.yaml): stands for 3 applications (a, b, c) that lose 8 objects, which are deleted",
    ),
  ]);
});

test.each([
  {
    name: "nineteen objects that go are no finding",
    count: 19,
    change: { "shop/many.yaml": null },
    want: [],
  },
  {
    name: "a mistyped path is blamed on the Application",
    count: 22,
    change: { "apps/shop.yaml": cascading("shop", "blog") },
    want: ["error shop (apps/shop.yaml): loses 23 objects, which are deleted"],
  },
  {
    name: "a removed Application deletes its objects",
    count: 2,
    change: { "apps/shop.yaml": null, shop: null },
    want: ["error shop (apps/shop.yaml): is removed with all its 3 objects, which are deleted"],
  },
  {
    name: "a renamed Application may delete its objects",
    count: 2,
    change: { "apps/shop.yaml": cascading("store", "shop") },
    want: [
      "warning shop (apps/shop.yaml): is removed with all its 3 objects, which may be deleted before another application takes them over",
    ],
  },
])("$name", async ({ count, change, want }) => {
  const { plan } = await startPlanning({
    ...filesOf("shop", count),
    "blog/a.yaml": configMap("a"),
    "apps/other.yaml": app("other"),
    "other/a.yaml": configMap("other"),
  });
  expect(linesOf(await plan(change))).toEqual(want);
});

test("an Application without the finalizer is renamed or removed with no finding", async () => {
  const { plan } = await startPlanning({ ...filesOf("shop", 2, app("shop")), ...filesOf("blog", 1) });
  expect(linesOf(await plan({ "apps/shop.yaml": app("store", {}, { path: "shop" }) }))).toEqual([]);
  expect(linesOf(await plan({ "apps/shop.yaml": null }))).toEqual([]);
});

test("what an edit of driftgate.yaml splits between two plans is one mass deletion", async () => {
  const { plan } = await startPlanning({
    ...filesOf("shop", 10),
    ...filesOf("blog", 10),
    "driftgate.yaml": "roots: [apps/shop.yaml]",
  });
  const result = await plan({
    "driftgate.yaml": "roots: [apps/blog.yaml]",
    "shop/many.yaml": null,
    "blog/many.yaml": null,
  });
  expect(linesOf(result)).toEqual([expect.stringMatching(/^error \* .*lose 20 objects/)]);
});

test("diff has the finding too", async () => {
  const { driftgate } = await startPlanning({ "old.yaml": maps("a", 21), "new.yaml": maps("a", 1) });
  const { code, stderr } = await driftgate(["diff", "old.yaml", "new.yaml", "--fail-on", "error"]);
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/mass-deletion: .* is one of 20 objects that are/),
  ]);
});

describe("a top", () => {
  const NAMESPACE = { apiVersion: "v1", kind: "Namespace", metadata: { name: "old" } };
  const CLAIM = {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  };
  const children = [cascading("shop"), cascading("blog")];
  const FILES = {
    ...chart("fleet", stream(NAMESPACE, ...children)),
    "shop/all.yaml": stream(CLAIM, configMap("a")),
    "blog/all.yaml": configMap("b"),
  };

  test("is only taken to prune, so what leaves it gives warnings that say so", async () => {
    const { plan } = await startPlanning(FILES);
    const lines = linesOf(await plan(chart("fleet", stream(children[1]))));
    expect(lines).toEqual(
      ["old", "data", "shop"].map((name) =>
        expect.stringMatching(`^warning ${name} .*; this assumes that whatever applies fleet/ prunes$`),
      ),
    );
  });

  test("that an Application starts to render deletes nothing", async () => {
    const { plan } = await startPlanning(FILES);
    const result = await plan({ "root.yaml": stream(parent("root", "fleet")) });
    expect([result.plan.findings, result.plan.summary.destructive]).toEqual([[], 0]);
  });

  test("whose folder is renamed deletes nothing", async () => {
    const { plan } = await startPlanning(FILES);
    const result = await plan({ fleet: null, ...chart("apps", stream(NAMESPACE, ...children)) });
    expect([result.plan.findings, result.plan.summary.destructive]).toEqual([[], 0]);
  });
});
