import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { equal, stringifyJson } from "../../../lib/base/json.ts";
import { markUnstable } from "../../../lib/desired/objects/unstable.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { asStored } from "../../../lib/kube/normalise/stored.ts";
import { diffObjects } from "../../../lib/plan/objects/diff-objects.ts";
import { diffLines } from "../../../lib/plan/objects/lines.ts";
import { diffOne, rendered } from "../../support/diff.ts";

const kindOf = createCatalog([]);
const object = (apiVersion, kind, fields, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "a", namespace: "shop", ...metadata },
  ...fields,
});
const configMap = (data, metadata = {}) => object("v1", "ConfigMap", { data }, metadata);
const workload = (kind, container = {}, spec = {}, metadata = {}) =>
  object(
    kind === "Job" ? "batch/v1" : "apps/v1",
    kind,
    {
      spec: {
        ...(kind !== "Job" && { selector: { matchLabels: { app: "a" } } }),
        template: {
          metadata: { labels: { app: "a" } },
          spec: {
            ...(kind === "Job" && { restartPolicy: "Never" }),
            containers: [{ name: "app", image: "app:1", ...container }],
          },
        },
        ...spec,
      },
    },
    metadata,
  );
const deployment = (container = {}, spec = {}) => workload("Deployment", container, spec);
const env = (...pairs) => ({ env: pairs.map(([name, value]) => ({ name, value })) });
const APP = 'spec.template.spec.containers[name="app"]';

describe("changes", () => {
  const finalizers = (...names) => configMap({}, { finalizers: names });
  const tolerations = (...keys) =>
    object("v1", "PodTemplate", {
      template: { spec: { containers: [], tolerations: keys.map((key) => ({ key })) } },
    });

  test.each([
    {
      name: "one insertion among scalars is one add",
      old: deployment({ args: ["a", "c"] }),
      next: deployment({ args: ["a", "b", "c"] }),
      want: [{ path: `${APP}.args[1]`, type: "add", new: "b", newIndex: 1 }],
    },
    {
      name: "a scalar in another's place is a change",
      old: deployment({ args: ["a", "b", "c", "d"] }),
      next: deployment({ args: ["b", "x", "d"] }),
      want: [
        { type: "remove", old: "a", oldIndex: 0 },
        { type: "change", old: "c", new: "x", oldIndex: 2, newIndex: 1 },
      ],
    },
    {
      name: "an object that is put into an atomic list is one change",
      old: tolerations("a"),
      next: tolerations("b", "a"),
      want: [{ path: "template.spec.tolerations[0]", type: "add" }],
    },
    {
      name: "keyed items pair by key, and keep both indices",
      old: deployment(env(["A", "1"], ["B", "1"])),
      next: deployment(env(["B", "2"])),
      want: [
        { path: `${APP}.env[name="A"]`, type: "remove", oldIndex: 0 },
        { path: `${APP}.env[name="B"].value`, old: "1", new: "2", oldIndex: 1, newIndex: 0 },
      ],
    },
    {
      name: "a key's default is filled in",
      old: deployment({ ports: [{ containerPort: 80 }] }),
      next: deployment({ ports: [{ containerPort: 80, protocol: "TCP", name: "web" }] }),
      want: [{ path: `${APP}.ports[containerPort=80,protocol="TCP"].name`, type: "add" }],
    },
    {
      name: "a shuffle is one reorder",
      old: deployment(env(["A", "1"], ["B", "1"])),
      next: deployment(env(["B", "1"], ["A", "1"])),
      want: [{ path: `${APP}.env`, type: "reorder", old: ["A", "B"], new: ["B", "A"] }],
    },
    {
      name: "in a set, a remove and an add at one index merge",
      old: finalizers("a", "b"),
      next: finalizers("a", "x", "y"),
      want: [
        { type: "change", old: "b", new: "x", oldIndex: 1, newIndex: 1 },
        { path: 'metadata.finalizers[="y"]', type: "add", newIndex: 2 },
      ],
    },
    {
      name: "the diff stops at an absent side",
      old: deployment(),
      next: deployment({ securityContext: { runAsUser: 1, runAsGroup: 1 } }),
      want: [{ path: `${APP}.securityContext`, type: "add" }],
    },
    {
      name: "a multi-line text has hunks",
      old: configMap({ a: "1\n2\n3\n4\n5\n" }),
      next: configMap({ a: "1\n2\n3\nfour\n5\n" }),
      want: [{ path: "data.a", lines: ["@@ -2,4 +2,4 @@", " 2", " 3", "-4", "+four", " 5"] }],
    },
    {
      name: "a pull policy sticks",
      old: deployment({ image: "app:latest" }),
      next: deployment({ image: "app:1" }),
      want: [{ path: `${APP}.image` }],
    },
    {
      name: "a creation lists its parts as written",
      old: undefined,
      next: configMap({ a: "1" }, { labels: { a: "b" } }),
      want: [
        { path: "data", type: "add", new: { a: "1" } },
        { path: "metadata.labels", type: "add" },
      ],
    },
  ])("$name", async ({ old, next, want }) => {
    expect((await diffOne(old, next)).changes).toMatchObject(want);
  });

  test("the diff of huge, unrelated texts is complete", () => {
    const text = (word) => Array.from({ length: 50_000 }, (_, i) => `${word} ${i}`).join("\n");
    const lines = diffLines(text("old"), text("new"));
    expect([lines.length, lines.at(-1)]).toEqual([100_001, "+new 49999"]);
  });
});

describe("resources", () => {
  test("pair across versions, in an order that the input's does not change", async () => {
    const scaler = (version) =>
      object(`autoscaling/${version}`, "HorizontalPodAutoscaler", {
        spec: { maxReplicas: 2, scaleTargetRef: { kind: "Deployment", name: "a" } },
      });
    const old = rendered(scaler("v1"), configMap({}, { name: "b" }), configMap({}, { name: "c" }));
    const next = rendered(configMap({}, { name: "c" }), scaler("v2"), configMap({}));
    const resources = await diffObjects(old, next, { kindOf });
    expect(resources.map(({ name, action }) => `${action} ${name}`)).toEqual([
      "create a",
      "delete b",
      "same c",
      "update a",
    ]);
    expect(resources[3].warnings).toEqual([expect.stringContaining("autoscaling/v1 and autoscaling/v2")]);
    expect(await diffObjects(old.toReversed(), next.toReversed(), { kindOf })).toEqual(resources);
  });

  test.each([
    { annotations: { "argocd.argoproj.io/hook": "PreSync, PostSync" }, hook: ["PreSync", "PostSync"] },
    { annotations: { "helm.sh/hook": "pre-install,pre-upgrade" }, hook: ["PreSync"] },
    { annotations: { "helm.sh/hook": "test" }, hook: ["Skip"] },
  ])("a hook is never replaced: $hook", async ({ annotations, hook }) => {
    const job = (image) => workload("Job", { image }, {}, { annotations });
    expect(await diffOne(job("a:1"), job("a:2"))).toMatchObject({ action: "update", hook });
  });

  test("unnamed objects pair in turn", async () => {
    const job = (image) => ({ ...workload("Job", { image }), metadata: { generateName: "migrate-" } });
    const resources = await diffObjects(
      rendered(job("a"), job("b")),
      rendered(job("a"), job("c"), job("d")),
      { kindOf },
    );
    expect(resources.map(({ name, action }) => `${action} ${name}`)).toEqual([
      "same migrate-",
      "update migrate-",
      "create migrate-",
    ]);
  });

  test.each([
    { ofApplication: [], ofObject: "", sync: "fails" },
    { ofApplication: ["Replace=true"], ofObject: "", sync: "fails" },
    { ofApplication: [], ofObject: "Force=true, Replace=true", sync: "recreates" },
    { ofApplication: ["Replace=true"], ofObject: "Force=true", sync: "recreates" },
    { ofApplication: [], ofObject: "Force=true", sync: "recreates" },
    { ofApplication: ["ServerSideApply=true"], ofObject: "Force=true", sync: "fails" },
    { ofApplication: ["Replace=true", "Force=true"], ofObject: "", sync: "fails" },
  ])("with $ofApplication and $ofObject, a replacement $sync", async ({ ofApplication, ofObject, sync }) => {
    const metadata = { annotations: { "argocd.argoproj.io/sync-options": ofObject } };
    const daemon = (app) =>
      workload(
        "DaemonSet",
        {},
        {
          selector: { matchLabels: { app } },
          template: {
            metadata: { labels: { app } },
            spec: { containers: [{ name: "app", image: "app:1" }] },
          },
        },
        metadata,
      );
    const { replacement, changes } = await diffOne(daemon("a"), daemon("b"), { syncOptions: ofApplication });
    expect(replacement).toEqual(
      sync === "fails" ? { sync, remedy: expect.stringContaining("Force=true") } : { sync },
    );
    expect(changes).toMatchObject([
      { path: "spec.selector.matchLabels.app", forces: { action: "replace" } },
      { path: "spec.template.metadata.labels.app" },
    ]);
  });

  test("a leftover default has a remedy of its own, and Replace=true leaves none", async () => {
    const pair = [deployment(), deployment({}, { strategy: { type: "Recreate" } })] as const;
    expect((await diffOne(...pair)).replacement.remedy).toContain("merge patch");
    expect((await diffOne(...pair, { syncOptions: ["Replace=true"] })).action).toBe("update");
  });

  test("a claim's growth may replace it, and its data is at risk then and when it leaves", async () => {
    const claim = (storage) =>
      object("v1", "PersistentVolumeClaim", { spec: { resources: { requests: { storage } } } });
    const dataAtRisk = expect.stringContaining("data");
    expect(await diffOne(claim("1Gi"), claim("2Gi"))).toMatchObject({ action: "may-replace", dataAtRisk });
    expect(await diffOne(claim("1Gi"), undefined)).toMatchObject({ action: "delete", dataAtRisk });
  });

  test("pinning the address that a Service has is no change", async () => {
    const service = (spec) => object("v1", "Service", { spec });
    const pinned = service({ clusterIP: "10.96.0.9" });
    expect((await diffOne(service({}), pinned, { liveOf: () => pinned })).action).toBe("same");
  });

  test("what is dropped but kept is a warning", async () => {
    const service = (spec) => object("v1", "Service", { spec });
    expect(await diffOne(service({ clusterIP: "None" }), service({}))).toMatchObject({
      action: "same",
      warnings: ['spec.clusterIP is not in the manifest, but keeps the value "None" in the cluster'],
    });
  });

  test("what differs on every render is named, and is no change", async () => {
    const render = (image) =>
      markUnstable(
        rendered(deployment({ image }, { replicas: 1 })),
        rendered(deployment({ image }, { replicas: 2 })),
      );
    const [resource] = await diffObjects(render("a:1"), render("a:2"), { kindOf });
    expect(resource).toMatchObject({ changes: [{ path: `${APP}.image` }], unstable: ["spec.replicas"] });
  });

  test("an invalid manifest fails only where the change brings or touches it", async () => {
    const twice = deployment(env(["A", "1"], ["A", "2"]));
    await expect(diffOne(deployment(), twice)).rejects.toMatchObject({
      kind: "invalid-input",
      message:
        "app.yaml: Deployment shop/a: spec.template.spec.containers[0].env[1] repeats an earlier item's identity",
    });
    expect((await diffOne(twice, deployment(env(["A", "1"])))).changes).toMatchObject([
      { type: "remove", oldIndex: 1 },
    ]);
    expect((await diffOne(twice, twice)).action).toBe("same");
  });

  test("a field that no schema has is a warning", async () => {
    const { warnings } = await diffOne(deployment(), deployment({}, { replica: 2 }));
    expect(warnings).toEqual([expect.stringContaining("spec.replica is not in the schema")]);
  });
});

describe("a Secret", () => {
  const secret = (fields, metadata = {}) => object("v1", "Secret", fields, metadata);
  const encoded = Buffer.from("CANARY").toString("base64");

  test("shows a rotation as a changed key, and a new one as its keys", async () => {
    const [old, next] = [secret({ stringData: { a: "1", b: "1" } }), secret({ stringData: { a: "2" } })];
    const changes = (type) => [{ path: "data.a", steps: ["data", "a"], type, secret: true }];
    expect(await diffOne(old, next)).toMatchObject({
      warnings: ["data.b is not in the manifest, but keeps its value in the cluster"],
    });
    expect((await diffOne(old, next)).changes).toEqual(changes("change"));
    expect((await diffOne(undefined, next)).changes).toEqual(changes("add"));
  });

  test.each([
    secret({ stringData: { a: "CANARY\nCANARY\n" } }),
    secret({ data: { a: encoded } }),
    secret({ stringData: "CANARY" }),
    secret({ stringData: { a: ["CANARY"] } }),
    secret({ stringData: { "a:CANARY": null } }),
    secret({ stringdata: { a: "CANARY" } }),
    secret({}, { stringData: { a: "CANARY" } }),
    secret({}, { annotations: { "kubectl.kubernetes.io/last-applied-configuration": "CANARY" } }),
  ])("that comes unmasked shows no value: %j", async (manifest) => {
    const [leaky, other] = [[{ manifest }], [{ manifest: secret({ stringData: { a: "1\n2\n" } }) }]];
    for (const [old, next] of [
      [[], leaky],
      [leaky, []],
      [leaky, other],
      [other, leaky],
    ]) {
      const shown = await diffObjects(old, next, { kindOf }).then(stringifyJson, (error) => error.message);
      expect(shown).not.toMatch(new RegExp(`CANARY|${encoded}`));
    }
  });
});

describe("for any two Deployments", () => {
  const names = fc.shuffledSubarray(["A", "B", "C"]);
  const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
  const manifests = fc
    .tuple(
      some({
        args: fc.array(fc.constantFrom("a", "b"), { maxLength: 3 }),
        env: names.map((list) => list.map((name) => ({ name }))),
        resources: some({ limits: some({ cpu: fc.constantFrom(1, "1000m", "2") }) }),
        tty: fc.boolean(),
      }),
      some({ replicas: fc.constantFrom(null, 1, 2) }),
    )
    .map(([container, spec]) => deployment(container, spec));

  test("the action is same exactly when the stored forms are equal", () =>
    fc.assert(
      fc.asyncProperty(manifests, manifests, async (old, next) => {
        const { action, changes } = await diffOne(old, next);
        const isSame = equal(asStored(old, kindOf(old)), asStored(next, kindOf(next)));
        expect([action, changes.length === 0]).toEqual([isSame ? "same" : "update", isSame]);
      }),
    ));

  test("neither differs from itself, or from its stored form", () =>
    fc.assert(
      fc.asyncProperty(manifests, async (manifest) => {
        const stored = asStored(manifest, kindOf(manifest));
        for (const [old, next] of [
          [manifest, manifest],
          [manifest, stored],
          [stored, manifest],
        ])
          expect((await diffOne(old, next)).changes).toEqual([]);
      }),
    ));
});
