import { describe, expect, test } from "vitest";
import { assessed } from "../../../support/checks.ts";
import {
  config,
  externalSecret,
  job,
  login,
  mounted,
  object,
  sealedSecret,
  template,
  variable,
  workload,
} from "../../../support/references.ts";

async function effects(before, after, type, options = {}) {
  const { consequences } = await assessed(before, after, options);
  return consequences.filter((effect) => !type || effect.type === type).map(describeEffect);
}

function describeEffect({ type, object, container, old, new: next, causes, reads }) {
  if (type === "image") return `${object.kind} ${container}: ${old} -> ${next}`;
  if (type === "restart") return `${object.kind} restarts: ${causes.join(", ")}`;
  return `${object.kind} keeps ${reads.map(({ object, through }) => `${object.name} by ${through}`).join(", ")}`;
}

const V2 = { container: { image: "web:2" } };
const HOOK = { metadata: { annotations: { "argocd.argoproj.io/hook": "PreSync" } } };
const init = (image, name = "init") => ({ pod: { initContainers: [{ name, image }] } });
const custom = (kind, spec, apiVersion = "example.test/v1") => object(apiVersion, kind, "main", { spec });

describe("images", () => {
  test("a changed image names its workload, container and application", async () => {
    const place = {
      object: { apiVersion: "apps/v1", kind: "Deployment", namespace: "shop", name: "web" },
      application: "argocd/shop",
      cluster: "in-cluster",
    };
    expect((await assessed([workload()], [workload(V2)])).consequences).toEqual([
      { type: "image", container: "web", old: "web:1", new: "web:2", ...place },
      { type: "restart", causes: ["image"], ...place },
    ]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["an init container", workload(init("a:1")), workload(init("a:2")), ["Deployment init: a:1 -> a:2"]],
    ["a new container", workload(), workload(init("a:1")), ["Deployment init: undefined -> a:1"]],
    ["a removed container", workload(init("a:1")), workload(), ["Deployment init: a:1 -> undefined"]],
    ["a renamed container", workload(init("a:1")), workload(init("a:1", "setup")), []],
    ["a new workload", config(), workload(), ["Deployment web: undefined -> web:1"]],
    ["a CronJob", job({}, "CronJob"), job(V2, "CronJob"), ["CronJob web: web:1 -> web:2"]],
    ["a hook", job(HOOK), job({ ...HOOK, ...V2 }), ["Job web: web:1 -> web:2"]],
    ["a Rollout", workload({}, "Rollout"), workload(V2, "Rollout"), ["Rollout web: web:1 -> web:2"]],
    ["a custom resource's field", custom("Server", { image: "db:1" }), custom("Server", { image: "db:2" }), ["Server spec.image: db:1 -> db:2"]],
    ["a custom resource's containers", custom("Server", { template: template() }), custom("Server", { template: template(V2) }), ["Server web: web:1 -> web:2"]],
    ["a machine's image", custom("Machine", { image: "debian-12" }), custom("Machine", { image: "debian-13" }), []],
    ["a policy's pattern", custom("ImagePolicy", { image: "a:1" }), custom("ImagePolicy", { image: "a:2" }), []],
    ["a ConfigMap's key", config({ image: "a:1" }), config({ image: "a:2" }), []],
  ])("%s", async (_, old, next, want) => {
    expect(await effects([old], [next], "image")).toEqual(want);
  });

  test("an image that the sync keeps does not change", async () => {
    const spec = {
      syncPolicy: { syncOptions: ["RespectIgnoreDifferences=true"] },
      ignoreDifferences: [
        { group: "apps", kind: "Deployment", jsonPointers: ["/spec/template/spec/containers/0/image"] },
      ],
    };
    expect(
      await effects([workload()], [workload({ ...V2, spec: { replicas: 2 } })], undefined, { spec }),
    ).toEqual([]);
  });
});

describe("restarts", () => {
  const ON_DELETE = { updateStrategy: { type: "OnDelete" } };
  const FORCED = {
    metadata: { annotations: { "argocd.argoproj.io/sync-options": "Force=true,Replace=true" } },
  };
  const reselected = { labels: { tier: "a" }, spec: { selector: { matchLabels: { tier: "a" } } } };
  const partitioned = (partition) => ({ replicas: 2, updateStrategy: { rollingUpdate: { partition } } });
  const bumped = (spec, kind = "Deployment") => [workload({ spec }, kind), workload({ ...V2, spec }, kind)];

  // biome-ignore format: one case to a line
  test.each([
    ["several causes", "env, labels, resources", workload(), workload({ labels: { v: "2" }, container: { env: [{ name: "A", value: "1" }], resources: { limits: { cpu: "1" } } } })],
    ["a checksum", "checksum", workload({ annotations: { "checksum/config": "1" } }), workload({ annotations: { "checksum/config": "2" } })],
    ["a new container", "containers", workload(), workload(init("a:1"))],
    ["a StatefulSet", "image", ...bumped(partitioned(1), "StatefulSet")],
    ["a DaemonSet", "image", ...bumped({}, "DaemonSet")],
    ["a Rollout", "image", ...bumped({}, "Rollout")],
    ["a recreated workload", "recreated", workload(FORCED), workload({ ...FORCED, spec: { replicas: 2 } })],
  ])("for %s", async (_, causes, old, next) => {
    expect(await effects([old], [next], "restart")).toEqual([`${old.kind} restarts: ${causes}`]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["replicas", workload(), workload({ spec: { replicas: 5 } })],
    ["the workload's own labels", workload(), workload({ metadata: { labels: { v: "2" } } })],
    ["a default that is written out", workload(), workload({ container: { imagePullPolicy: "IfNotPresent" }, pod: { dnsPolicy: "ClusterFirst" } })],
    ["an equal quantity", workload({ container: { resources: { limits: { cpu: "1" } } } }), workload({ container: { resources: { limits: { cpu: "1000m" } } } })],
    ["a new workload", config(), workload()],
    ["a CronJob", job({}, "CronJob"), job(V2, "CronJob")],
    ["a hook", job(HOOK), job({ ...HOOK, ...V2 })],
    ["zero replicas", ...bumped({ replicas: 0 })],
    ["a paused Deployment", ...bumped({ paused: true })],
    ["OnDelete", ...bumped(ON_DELETE, "DaemonSet")],
    ["a partition that covers every pod", ...bumped(partitioned(2), "StatefulSet")],
    ["a ReplicaSet", ...bumped({}, "ReplicaSet")],
    ["a write that the sync refuses", workload(), workload(reselected)],
  ])("not for %s", async (_, old, next) => {
    expect(await effects([old], [next], "restart")).toEqual([]);
  });

  test("a Rollout restarts for the Deployment whose template it runs", async () => {
    const rollout = custom(
      "Rollout",
      { workloadRef: { kind: "Deployment", name: "web" } },
      "argoproj.io/v1alpha1",
    );
    const [old, next] = bumped({ replicas: 0 });
    expect(await effects([rollout, old], [rollout, next], "restart")).toEqual(["Rollout restarts: image"]);
  });
});

describe("changed configuration", () => {
  const changed = config({ a: "changed", b: "2" });
  const key = (key, more = {}) => variable({ configMapKeyRef: { name: "settings", key, ...more } });
  const volume = (source = {}, mount = {}) => mounted({ configMap: { name: "settings", ...source } }, mount);
  const item = (key) => ({ items: [{ key, path: "file" }] });
  const readBy = (reader, old = config(), next = changed) =>
    effects({ base: [old], web: [reader] }, { base: [next], web: [reader] });

  test("belongs to the application of the workload that reads it", async () => {
    const web = [workload(key("a"))];
    const { consequences } = await assessed({ base: [config()], web }, { base: [changed], web });
    expect(consequences).toMatchObject([
      {
        type: "no-restart",
        application: "argocd/web",
        reads: [{ object: { kind: "ConfigMap", namespace: "shop", name: "settings" }, through: "env" }],
      },
    ]);
  });

  // biome-ignore format: one case to a line
  test.each([
    ["envFrom", "env", workload({ container: { envFrom: [{ configMapRef: { name: "settings" } }] } })],
    ["a volume", "volume", workload(volume(), "StatefulSet")],
    ["an item", "volume", workload(volume(item("a")))],
    ["a subPath", "subPath", workload(volume({}, { subPath: "a" }))],
    ["an item's subPath", "subPath", workload(volume(item("a"), { subPath: "file" }))],
    ["a projected volume", "volume", workload(mounted({ projected: { sources: [{ configMap: { name: "settings" } }] } }))],
  ])("is read through %s", async (_, through, reader) => {
    expect(await readBy(reader)).toEqual([`${reader.kind} keeps settings by ${through}`]);
  });

  test.each([
    ["another key", workload(key("b"))],
    ["another item", workload(volume(item("b")))],
    ["another subPath", workload(volume({}, { subPath: "b" }))],
    ["a CronJob", job(key("a"), "CronJob")],
    ["zero replicas", workload({ ...key("a"), spec: { replicas: 0 } })],
    ["another namespace", workload({ ...key("a"), metadata: { namespace: "other" } })],
  ])("does not matter to %s", async (_, reader) => {
    expect(await readBy(reader)).toEqual([]);
  });

  test("labels are not read", async () => {
    expect(await readBy(workload(volume()), config(), config(undefined, { labels: { v: "2" } }))).toEqual([]);
  });

  test.each([
    ["a Secret", login(), login({ a: "changed-value", b: "second-value" })],
    ["a SealedSecret", sealedSecret(), sealedSecret({ a: "AgA3", b: "AgA2" })],
    [
      "an ExternalSecret",
      externalSecret(),
      externalSecret({
        data: [{ secretKey: "a", remoteRef: { key: "new" } }, externalSecret().spec.data[1]],
      }),
    ],
  ])("%s counts by key", async (_, old, next) => {
    const reader = (key) => workload(variable({ secretKeyRef: { name: "login", key } }));
    expect(await readBy(reader("a"), old, next)).toEqual(["Deployment keeps login by env"]);
    expect(await readBy(reader("b"), old, next)).toEqual([]);
  });

  test("a new ConfigMap matters only to an optional reader", async () => {
    expect(await readBy(workload(key("a", { optional: true })), login(), config())).toEqual([
      "Deployment keeps settings by env",
    ]);
    expect(await readBy(workload(key("a")), login(), config())).toEqual([]);
  });

  test("a checksum or a generated name restarts the workload instead", async () => {
    const summed = (sum) => workload({ ...key("a"), annotations: { "checksum/config": sum } });
    expect(await effects([config(), summed("1")], [changed, summed("2")])).toEqual([
      "Deployment restarts: checksum",
    ]);
    const side = (name, a) => [config({ a }, { name }), workload(volume({ name }))];
    expect(await effects(side("settings-2b4c5d6f7g", "1"), side("settings-8h9k2m4t5b", "2"))).toEqual([
      "Deployment restarts: volumes",
    ]);
  });

  test("more replicas restart nothing", async () => {
    expect(
      await effects(
        [config(), workload(key("a"))],
        [changed, workload({ ...key("a"), spec: { replicas: 2 } })],
      ),
    ).toEqual(["Deployment keeps settings by env"]);
  });

  const RESTARTS = ["Deployment restarts: Reloader"];
  const KEEPS = ["Deployment keeps settings by env"];
  const AUTO = { "reloader.stakater.com/auto": "true" };

  // biome-ignore format: one case to a line
  test.each([
    ["auto", AUTO, {}, RESTARTS],
    ["auto turned off", { "reloader.stakater.com/auto": "false" }, {}, KEEPS],
    ["auto for Secrets", { "secret.reloader.stakater.com/auto": "true" }, {}, KEEPS],
    ["a name", { "configmap.reloader.stakater.com/reload": "other, sett.*" }, {}, RESTARTS],
    ["another name", { "configmap.reloader.stakater.com/reload": "sett,(" }, {}, KEEPS],
    ["a search with a match", { "reloader.stakater.com/search": "true" }, { "reloader.stakater.com/match": "true" }, RESTARTS],
    ["a search without one", { "reloader.stakater.com/search": "true" }, {}, KEEPS],
    ["an ignored ConfigMap", AUTO, { "reloader.stakater.com/ignore": "true" }, KEEPS],
    ["an excluded ConfigMap", { ...AUTO, "configmaps.exclude.reloader.stakater.com/reload": "settings" }, {}, KEEPS],
  ])("Reloader with %s", async (_, annotations, marks, want) => {
    const [old, next] = [config(), changed].map(({ data }) => config(data, { annotations: marks }));
    expect(await readBy(workload({ ...key("a"), metadata: { annotations } }), old, next)).toEqual(want);
  });

  test("Reloader reads the template's annotations too, and restarts for any key", async () => {
    expect(await readBy(workload({ ...key("b"), annotations: AUTO }))).toEqual(RESTARTS);
  });
});
