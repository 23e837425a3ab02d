import { describe, expect, test } from "vitest";
import { unknown } from "../../../lib/apply/difference/unknown.ts";
import { lastAppliedText } from "../../../lib/apply/merge/last-applied.ts";
import { predictWrite } from "../../../lib/apply/predict/predict.ts";
import { writeOptionsOf } from "../../../lib/argo/application/sync-options.ts";
import { applyMergePatch } from "../../../lib/base/merge-patch.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { differsForArgoCd } from "../../../lib/plan/objects/argo-comparison.ts";
import { LAST_APPLIED } from "../../../lib/secrets/secret.ts";
import { diffOne, rendered } from "../../support/diff.ts";
import { widgetCrd } from "../../support/merge.ts";
import { app, claim, podSpec, spec, workload } from "../../support/update-cases/rows.ts";

const object = (apiVersion, kind, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "a", namespace: "shop" },
  ...fields,
});
const withOptions = (manifest, options) =>
  applyMergePatch(manifest, { metadata: { annotations: { "argocd.argoproj.io/sync-options": options } } });
const deployment = (fields = {}, container = {}) =>
  object("apps/v1", "Deployment", {
    spec: { ...applyMergePatch(workload, podSpec(app(container))).spec, ...fields },
  });
const env = (...pairs) => deployment({}, { env: pairs.map(([name, value]) => ({ name, value })) });
const service = (...ports) =>
  object(
    "v1",
    "Service",
    spec({
      ports: ports.map(([port, protocol]) => ({ name: `${protocol.toLowerCase()}${port}`, port, protocol })),
    }),
  );
const configMap = (data) => object("v1", "ConfigMap", { data });
const job = object("batch/v1", "Job", podSpec({ ...app(), restartPolicy: "Never" }));
const volumeClaim = object("v1", "PersistentVolumeClaim", spec(claim));
const WIDGETS = widgetCrd("example.test", {
  spec: {
    type: "object",
    properties: { tags: { type: "object", additionalProperties: { type: "string" } } },
  },
});
const widget = (tags) => object("example.test/v1", "Widget", { spec: { tags } });

const plan = (old, next, options = {}) =>
  diffOne(old, next, { applier: "argo-cd", crd: WIDGETS, ...options });
const summaryOf = ({ changes }) =>
  changes.map(({ type, path }) => `${type} ${path.replace(/.*containers\[name="app"\]\./, "")}`);
const lastApplied = (manifest) => ({
  metadata: { annotations: { [LAST_APPLIED]: lastAppliedText(manifest) } },
});

test.each([
  { inGit: "", live: "", ofApplication: [], want: { method: "client-side", force: false } },
  {
    inGit: "",
    live: "",
    ofApplication: ["ServerSideApply=true", "Force=true"],
    want: { method: "server-side", force: false },
  },
  {
    inGit: "ServerSideApply=false",
    live: "",
    ofApplication: ["ServerSideApply=true"],
    want: { method: "client-side", force: false },
  },
  {
    inGit: "",
    live: "ServerSideApply=true",
    ofApplication: [],
    want: { method: "client-side", force: false },
  },
  {
    inGit: "Force=true",
    live: "Replace=true",
    ofApplication: ["ServerSideApply=true"],
    want: { method: "replace", force: true },
  },
])(
  "'$inGit' in Git, '$live' live and $ofApplication choose $want",
  ({ inGit, live, ofApplication, want }) => {
    expect(writeOptionsOf(withOptions(job, inGit), ofApplication, withOptions(job, live))).toEqual(want);
  },
);

describe("under client-side apply", () => {
  test.each([
    {
      name: "a null removes a key",
      old: configMap({ a: "1", b: "2" }),
      next: configMap({ a: "1", b: null }),
      want: ["remove data.b"],
    },
    {
      name: "a null removes a Secret's key",
      old: object("v1", "Secret", { data: { a: "YQ==", b: "YQ==" } }),
      next: object("v1", "Secret", { data: { a: "YQ==", b: null } }),
      want: ["remove data.b"],
    },
    {
      name: "a null removes a custom field",
      old: widget({ a: "x" }),
      next: widget(null),
      want: ["remove spec.tags"],
    },
    {
      name: "a custom map can be emptied",
      old: widget({ a: "x" }),
      next: widget({}),
      want: ["remove spec.tags.a"],
    },
    {
      name: "Recreate clears the defaulted rollingUpdate",
      old: deployment(),
      next: deployment({ strategy: { type: "Recreate" } }),
      want: ["remove spec.strategy.rollingUpdate", "change spec.strategy.type"],
    },
    {
      name: "a repeated name is no obstacle",
      old: env(["A", "1"], ["A", "2"], ["B", "1"]),
      next: env(["A", "1"], ["A", "2"], ["B", "2"]),
      want: ['change env[name="B"].value'],
    },
    {
      name: "an unknown replaces a list",
      old: env(["A", "1"]),
      next: deployment({}, { env: [unknown("later")] }),
      want: ["change env"],
    },
  ])("$name", async ({ old, next, want }) => {
    const resource = await plan(old, next);
    expect([resource.action, summaryOf(resource), resource.warnings]).toEqual(["update", want, undefined]);
  });

  test.each([
    {
      name: "a second protocol is never added",
      old: service([53, "TCP"]),
      next: service([53, "TCP"], [53, "UDP"]),
      want: [],
      warning: /spec.ports will differ from Git.*UDP"\] will be missing.*ServerSideApply/,
    },
    {
      name: "both protocols go when one leaves",
      old: service([80, "TCP"], [53, "TCP"], [53, "UDP"]),
      next: service([80, "TCP"], [53, "TCP"]),
      want: ['remove spec.ports[port=53,protocol="TCP"]', 'remove spec.ports[port=53,protocol="UDP"]'],
      warning: /TCP"\] will be missing/,
    },
    {
      name: "both variables go when one leaves",
      old: env(["A", "1"], ["A", "2"], ["B", "1"]),
      next: env(["A", "2"], ["B", "1"]),
      want: ['remove env[name="A"]', 'remove env[name="A"]'],
      warning: /env will differ from Git.*a second sync/,
    },
    {
      name: "the only variables go when one leaves",
      old: env(["A", "1"], ["A", "2"]),
      next: env(["A", "2"]),
      want: ["remove env"],
      warning: /env will differ from Git/,
    },
  ])("$name, and the plan says so", async ({ old, next, want, warning }) => {
    const resource = await plan(old, next);
    expect([summaryOf(resource), resource.warnings]).toEqual([want, [expect.stringMatching(warning)]]);
  });

  test("a patch that leaves a Service without ports is refused", async () => {
    expect(await plan(service([53, "TCP"], [53, "UDP"]), service([53, "TCP"]))).toMatchObject({
      action: "replace",
      replacement: { sync: "fails", remedy: expect.stringContaining("ServerSideApply=true") },
      warnings: [expect.stringContaining("refuses spec.ports"), expect.stringContaining("differ from Git")],
    });
  });

  const large = "x".repeat(300_000);
  test.each([
    { name: "a large manifest", old: configMap({}), next: configMap({ large }), want: "256 KiB" },
    {
      name: "a large new Secret",
      old: undefined,
      next: object("v1", "Secret", { stringData: { large } }),
      want: "256 KiB",
    },
    {
      name: "an object without a name",
      old: undefined,
      next: { ...job, metadata: { generateName: "a-" } },
      want: "generateName",
    },
    {
      name: "a change to repeats that stand apart",
      old: env(["A", "1"], ["B", "1"], ["A", "2"]),
      next: env(["A", "3"], ["B", "3"], ["A", "4"]),
      want: "the same name",
    },
  ])("$name fails the sync", async ({ old, next, want }) => {
    expect((await plan(old, next)).refusal).toContain(want);
  });

  test("a large manifest can be applied server-side, and with Force=true its object is lost", async () => {
    expect(
      (await plan(configMap({}), configMap({ large }), { syncOptions: ["ServerSideApply=true"] })).refusal,
    ).toBeUndefined();
    const grown = widgetCrd("example.test", { spec: { type: "object", description: large } });
    const forced = withOptions(WIDGETS, "Force=true");
    expect(await plan(forced, withOptions(grown, "Force=true"))).toMatchObject({
      refusal: expect.stringContaining("256 KiB"),
      dataAtRisk: expect.stringContaining("every object"),
    });
  });

  test("no request is sent for an object that is as it was last applied", async () => {
    const manifest = configMap({ a: "1" });
    const write = {
      manifest,
      kind: createCatalog([])(manifest),
      method: "client-side",
      force: false,
    } as const;
    const live = (data) => applyMergePatch(configMap(data), lastApplied(manifest));
    expect((await predictWrite({ ...write, live: live({ a: "1", b: "2" }) })).outcome).toBe("unsent");
    expect((await predictWrite({ ...write, live: live({ a: "2" }) })).outcome).toBe("updated");
  });

  test("a container that is added again gets back the names of the variables that left it", async () => {
    const manifest = env(["A", "1"]);
    const earlier = env(["A", "1"], ["C", "1"], ["B", "1"]);
    const live = applyMergePatch(deployment({}, { name: "other" }), lastApplied(earlier));
    const { after } = await predictWrite({
      manifest,
      kind: createCatalog([])(manifest),
      method: "client-side",
      force: false,
      live,
    });
    expect(after.spec.template.spec.containers[0].env).toEqual([
      { name: "A", value: "1" },
      { name: "B" },
      { name: "C" },
    ]);
  });

  test("a field stays if no client-side apply has recorded it", async () => {
    const old = configMap({ a: "1", b: "2" });
    const next = configMap({ a: "1" });
    expect(await plan(old, next, { oldSyncOptions: ["ServerSideApply=true"] })).toMatchObject({
      action: "same",
      warnings: [expect.stringContaining("data.b is not in the manifest, but keeps")],
    });
    expect((await plan(old, next, { liveOf: () => old })).warnings).toEqual([
      expect.stringContaining("data.b leaves Git but stays"),
    ]);
    expect(
      (await plan(old, next, { liveOf: () => applyMergePatch(old, lastApplied(old)) })).warnings,
    ).toBeUndefined();
  });

  test.each([
    { syncOptions: [], sync: "recreates" },
    { syncOptions: ["ServerSideApply=true"], sync: "fails" },
    { syncOptions: ["Replace=true"], sync: "fails" },
  ])("with $syncOptions, another roleRef $sync", async ({ syncOptions, sync }) => {
    const binding = (name) =>
      object("rbac.authorization.k8s.io/v1", "RoleBinding", { roleRef: { kind: "Role", name } });
    expect(await plan(binding("a"), binding("b"), { syncOptions })).toMatchObject({
      action: "replace",
      replacement: { sync },
    });
  });

  test("a move from a version that is no longer served changes only the version", async () => {
    const scaler = (version) =>
      object(
        `autoscaling/${version}`,
        "HorizontalPodAutoscaler",
        spec({ maxReplicas: 4, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" } }),
      );
    expect(summaryOf(await plan(scaler("v2beta2"), scaler("v2")))).toEqual(["change apiVersion"]);
  });
});

describe("an unchanged object that a sync writes", () => {
  const rewrite = (manifest, options = {}) => plan(manifest, manifest, { writesUnchanged: true, ...options });
  const REPLACE = { syncOptions: ["Replace=true"] };

  test.each([
    { name: "an applied Job", manifest: job, options: {}, want: { action: "same" } },
    { name: "a replaced Deployment", manifest: deployment(), options: REPLACE, want: { action: "same" } },
    {
      name: "a replaced Job",
      manifest: job,
      options: REPLACE,
      want: {
        action: "replace",
        replacement: { sync: "fails", remedy: expect.stringContaining("stop using Replace=true") },
      },
    },
    {
      name: "a replaced claim, which may be bound,",
      manifest: volumeClaim,
      options: REPLACE,
      want: { action: "may-replace", replacement: { remedy: expect.stringContaining("stop using") } },
    },
    {
      name: "a forced claim",
      manifest: withOptions(volumeClaim, "Force=true"),
      options: REPLACE,
      want: { action: "replace", replacement: { sync: "recreates" }, dataAtRisk: expect.any(String) },
    },
    {
      name: "a forced CRD",
      manifest: withOptions(WIDGETS, "Force=true"),
      options: REPLACE,
      want: { action: "same" },
    },
    {
      name: "a forced Namespace",
      manifest: withOptions(object("v1", "Namespace"), "Force=true"),
      options: REPLACE,
      want: { action: "same" },
    },
    {
      name: "a repeated name, now applied server-side,",
      manifest: env(["A", "1"], ["A", "2"]),
      options: { oldSyncOptions: [], syncOptions: ["ServerSideApply=true"] },
      want: { action: "same", refusal: expect.stringContaining("repeats") },
    },
  ])("$name is $want.action", async ({ manifest, options, want }) => {
    expect(await rewrite(manifest, options)).toMatchObject(want);
  });

  test.each([
    { manifest: deployment({ revisionHistoryLimit: null }), options: {}, cause: "client-side apply" },
    { manifest: deployment(), options: REPLACE, cause: "Replace=true" },
  ])("loses what another writer set to $cause", async ({ manifest, options, cause }) => {
    const tracked = { metadata: { annotations: { "argocd.argoproj.io/tracking-id": "a" } } };
    const live = [lastApplied(manifest), tracked, spec({ revisionHistoryLimit: 7 })].reduce(
      applyMergePatch,
      manifest,
    );
    expect((await rewrite(manifest, { ...options, liveOf: () => live })).warnings).toEqual([
      `${cause} resets spec.revisionHistoryLimit from 7 to 10, which the manifest does not set`,
    ]);
  });
});

test("a remedy that deletes a custom resource says what may be lost", async () => {
  const frozen = widgetCrd("example.test", {
    spec: { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
  });
  const [old, next] = ["a", "b"].map((value) => object("example.test/v1", "Widget", { spec: value }));
  expect((await plan(old, next, { crd: frozen })).replacement.remedy).toContain("data included");
});

describe("a field that a built-in kind lacks", () => {
  test.each(["imagePulPolicy", "imagepullpolicy", "imagePullPolicyy", "imagePullPoilcy", "imagePullPolici"])(
    "%s is dropped client-side, and refused server-side",
    async (name) => {
      const next = deployment({}, { [name]: "Always" });
      expect(await plan(deployment(), next)).toMatchObject({
        action: "same",
        warnings: [
          expect.stringContaining(`${name} is a misspelling of imagePullPolicy, so the API server drops it`),
        ],
      });
      for (const options of [{ syncOptions: ["ServerSideApply=true"] }, { applier: "driftgate" }])
        expect((await plan(deployment(), next, options)).refusal).toContain("misspelling");
      expect(summaryOf(await plan(next, deployment({}, { imagePullPolicy: "Always" })))).toEqual([
        "change imagePullPolicy",
      ]);
    },
  );

  test.each(["images", "warmUpPolicy"])("%s may be a newer server's, and is a change", async (name) => {
    const { action, refusal } = await plan(deployment(), deployment({}, { [name]: "a" }), {
      syncOptions: ["ServerSideApply=true"],
    });
    expect([action, refusal]).toEqual(["update", undefined]);
  });
});

test("an invalid manifest with Force=true says what the sync may delete", async () => {
  const forced = withOptions(volumeClaim, "Force=true");
  await expect(
    plan(forced, applyMergePatch(forced, spec({ accessModes: ["Sometimes"] }))),
  ).rejects.toMatchObject({
    code: "invalid-object",
    message: expect.stringContaining("may delete the object before it fails, and the volume's data"),
  });
});

describe("Argo CD's own comparison", () => {
  const secret = (stringData) => object("v1", "Secret", { stringData });
  const headless = (fields) => applyMergePatch(service([80, "TCP"]), spec(fields));
  test.each([
    {
      name: "a changed value",
      old: configMap({ a: "1" }),
      next: configMap({ a: "2" }),
      sees: [true, true, true],
    },
    { name: "a changed Secret", old: secret({ a: "1" }), next: secret({ a: "2" }), sees: [true, true, true] },
    {
      name: "a dropped key",
      old: configMap({ a: "1", b: "1" }),
      next: configMap({ a: "1" }),
      sees: [true, false, true],
    },
    {
      name: "a dropped custom field",
      old: widget({ a: "1", b: "1" }),
      next: widget({ a: "1" }),
      sees: [true, false, true],
    },
    {
      name: "a dropped stringData key",
      old: secret({ a: "1", b: "1" }),
      next: secret({ a: "1" }),
      sees: [true, false, false],
    },
    {
      name: "a second protocol",
      old: service([53, "TCP"]),
      next: service([53, "TCP"], [53, "UDP"]),
      sees: [false, false, true],
    },
    {
      name: "a dropped None",
      old: headless({ clusterIP: "None" }),
      next: headless({}),
      sees: [true, false, false],
    },
    {
      name: "a default that is spelt out",
      old: deployment(),
      next: deployment({ replicas: 1 }),
      sees: [false, false, false],
    },
  ])("of $name, client-side, after a replace and server-side: $sees", ({ old, next, sees }) => {
    const [before, after] = rendered(old, next);
    const kindOf = createCatalog([WIDGETS]);
    const options = [[], ["Replace=true"], ["ServerSideApply=true"]];
    expect(options.map((syncOptions) => differsForArgoCd(before, after, { kindOf, syncOptions }))).toEqual(
      sees,
    );
  });
});
