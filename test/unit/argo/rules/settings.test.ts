import { expect, test } from "vitest";
import { matchingFiles } from "../../../../lib/argo/appset/generators/git-paths.ts";
import { exclusionsAt } from "../../../../lib/argo/rules/exclusions.ts";
import { trackingKeysOf, withoutTrackingKeys } from "../../../../lib/argo/rules/tracking.ts";
import { configMap, memoryTree } from "../../../support/fixtures.ts";
import { installationOf } from "../../../support/projects.ts";
import { clusterSecret } from "../../../support/sets.ts";

const under = (data?) =>
  installationOf([clusterSecret("prod"), ...(data ? [configMap("argocd-cm", data)] : [])]);
const TYPES = [
  { apiVersion: "v1", kind: "Endpoints" },
  { apiVersion: "coordination.k8s.io/v1", kind: "Lease" },
  { apiVersion: "v1", kind: "Secret" },
  { apiVersion: "apps/v1", kind: "Deployment" },
];

test.each([
  [undefined, "Endpoints Lease"],
  [{}, "Lease"],
  [{ "resource.exclusions": "[{apiGroups: ['ap*']}]" }, "Lease Deployment"],
  [{ "resource.exclusions": "[{kinds: [Secret], clusters: ['https://prod.*']}]" }, "Lease Secret"],
  [{ "resource.exclusions": "[{kinds: [Secret], clusters: [prod]}]" }, "Lease"],
  [{ "resource.exclusions": "[{kinds: ['Sec*']}]" }, "Lease"],
  [{ "resource.inclusions": "[{kinds: [Secret, Lease]}]" }, "Endpoints Lease Deployment"],
  [{ "resource.inclusions": "[{kinds: [Secret], clusters: ['https://stage.*']}]" }, "Lease"],
])("an argocd-cm of %j excludes %s", (data, kinds) => {
  const excluded = TYPES.filter(exclusionsAt({ name: "prod" }, under(data)));
  expect(excluded.map(({ kind }) => kind).join(" ")).toBe(kinds);
});

test("a malformed list is refused by name", () => {
  expect(() => under({ "resource.exclusions": "kinds: [Secret]" })).toThrow("data: resource.exclusions");
});

const ID = "argocd.argoproj.io/tracking-id";
const INSTANCE = "app.kubernetes.io/instance";

test.each([
  [{}, { labels: { [INSTANCE]: "a", own: "a" } }],
  [{ "application.resourceTrackingMethod": "annotation+label" }, { labels: { own: "a" } }],
  [
    { "application.resourceTrackingMethod": "label", "application.instanceLabelKey": "own" },
    { labels: { [INSTANCE]: "a" }, annotations: { [ID]: "a" } },
  ],
])("under %j, Git decides %j", (data, metadata) => {
  const manifest = configMap("a", {}, { labels: { [INSTANCE]: "a", own: "a" }, annotations: { [ID]: "a" } });
  expect(withoutTrackingKeys(manifest, trackingKeysOf(under(data))).metadata).toEqual({
    name: "a",
    ...metadata,
  });
});

test("health checks are read in both forms, and change no render", () => {
  const installation = under({
    "resource.customizations":
      "{a.test/Old: {health.lua: old, health.lua.useOpenLibs: true}, '*.test/*': {health.lua: any}}",
    "resource.customizations.health.a.test_Old": "new",
    "resource.customizations.health.Service": "core",
  });
  expect(installation.healthChecks).toEqual([
    { key: "*.test/*", script: "any", useOpenLibs: false },
    { key: "Service", script: "core", useOpenLibs: false },
    { key: "a.test/Old", script: "new", useOpenLibs: true },
  ]);
  expect(installation.settingsKey).toBe(under({}).settingsKey);
});

test.each([
  ["apps/*/config.json", "apps/a/config.json"],
  ["apps/**/config.json", "apps/a/b/config.json apps/a/config.json apps/config.json"],
  ["./apps/{a,x}/**", "apps/a/b/config.json apps/a/config.json"],
  ["apps/**.json", "apps/config.json"],
  ["apps", ""],
])("with the new file globbing, %s matches '%s'", (path, files) => {
  const { setController } = installationOf([
    configMap("argocd-cmd-params-cm", { "applicationsetcontroller.enable.new.git.file.globbing": "true" }),
  ]);
  const tree = memoryTree({ "apps/config.json": "", "apps/a/config.json": "", "apps/a/b/config.json": "" });
  expect(matchingFiles(tree, [{ path }], setController).join(" ")).toBe(files);
});
