import { beforeAll, expect, test } from "vitest";
import { configMap, deployment, secret, stream } from "../support/fixtures.ts";
import { liveEnvironment } from "../support/live.ts";
import { app, startPlanning } from "../support/plan.ts";
import { succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const at = (namespace, ...syncOptions) => ({
  destination: { name: "in-cluster", namespace },
  syncPolicy: { automated: { prune: true }, syncOptions },
});
const trackedAs = (id) => ({ annotations: { "argocd.argoproj.io/tracking-id": id } });

const crd = (group, kind, version) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

describeWith(...KUBERNETES)("what plan --live sees of a sync", () => {
  let kube;
  const kubectl = async (command, ...objects) =>
    succeeded(await kube.kubectl(command.split(" "), { input: stream(...objects) }));
  async function fill(namespace, ...objects) {
    await kubectl(`create namespace ${namespace}`);
    if (objects.length > 0) await kubectl(`apply -n ${namespace} -f -`, ...objects);
  }
  beforeAll(async () => {
    kube = await useKubernetes();
  });

  async function planLive(base, head) {
    const { commit, cli } = await startPlanning(base);
    await commit(head);
    const { stdout, code } = await cli(["--live", "-o", "json"], liveEnvironment(kube));
    const { applications } = JSON.parse(stdout);
    return { code, stdout, ...Object.fromEntries(applications.map((each) => [each.name, each])) };
  }

  test("a missing namespace or kind fails the sync, unless the change brings it", async () => {
    await fill("present", configMap("a"));
    const widget = (kind) => ({ apiVersion: "live.test/v1", kind, metadata: { name: "w" } });
    const first = app("first", at("present"));
    const plans = await planLive(
      { "apps.yaml": first, "first/a.yaml": configMap("a") },
      {
        "apps.yaml": stream(
          first,
          app("lost", at("absent")),
          app("making", at("made", "CreateNamespace=true")),
          app("following", at("made")),
          app("existing", at("present", "CreateNamespace=true")),
        ),
        "first/a.yaml": stream(
          configMap("a"),
          widget("Widget"),
          widget("Gadget"),
          crd("live.test", "Gadget", "v1"),
        ),
        ...Object.fromEntries(
          ["lost", "making", "following", "existing"].map((name) => [`${name}/a.yaml`, configMap(name)]),
        ),
      },
    );
    const refusals = ({ resources }) => resources.map(({ kind, refusal }) => [kind, refusal]);
    expect(refusals(plans.first)).toEqual([
      ["CustomResourceDefinition", undefined],
      ["Gadget", undefined],
      ["Widget", expect.stringContaining("does not serve Widget")],
    ]);
    expect(refusals(plans.lost)).toEqual([["ConfigMap", expect.stringContaining("no namespace absent")]]);
    expect(refusals(plans.making)).toEqual([
      ["Namespace", undefined],
      ["ConfigMap", undefined],
    ]);
    expect(refusals(plans.existing)).toEqual([["ConfigMap", undefined]]);
    expect(plans.following.resources).toMatchObject([
      { warnings: [expect.stringContaining("application making")] },
    ]);
  });

  test("turning prune on deletes what left Git earlier, and nothing of anybody else's", async () => {
    const kept = {
      "argocd.argoproj.io/sync-options": "Prune=false",
      ...trackedAs("shop:/ConfigMap:stale/kept").annotations,
    };
    await fill(
      "stale",
      configMap("a", {}, trackedAs("shop:/ConfigMap:stale/a")),
      secret("old", { stringData: { token: "CANARY" } }, trackedAs("shop:/Secret:stale/old")),
      configMap("kept", {}, { annotations: kept }),
      configMap("copy", {}, trackedAs("shop:/ConfigMap:stale/a")),
      configMap("theirs", {}, trackedAs("other:/ConfigMap:stale/theirs")),
    );
    const { shop, stdout } = await planLive(
      {
        "apps.yaml": app("shop", { ...at("stale"), syncPolicy: { automated: {} } }),
        "shop/a.yaml": configMap("a"),
      },
      { "apps.yaml": app("shop", at("stale")) },
    );
    expect(shop.resources.map(({ name, removal }) => [name, removal.fate])).toEqual([
      ["kept", "left"],
      ["old", "pruned"],
    ]);
    expect([shop.drift, shop.warnings]).toEqual([undefined, undefined]);
    expect(stdout).not.toMatch(new RegExp(`CANARY|${btoa("CANARY")}`));
  });

  const marked = (object, namespace, annotations = {}, application = namespace) => {
    const group = object.apiVersion.includes("/") ? object.apiVersion.split("/")[0] : "";
    const id = `${application}:${group}/${object.kind}:${namespace}/${object.metadata.name}`;
    const metadata = { ...object.metadata, annotations: { ...trackedAs(id).annotations, ...annotations } };
    return { ...object, metadata };
  };
  const options = (text) => ({ "argocd.argoproj.io/sync-options": text });
  const finalized = (application) => ({
    ...application,
    metadata: { ...application.metadata, finalizers: ["resources-finalizer.argocd.argoproj.io"] },
  });
  const fates = ({ resources }) => resources.map(({ name, removal }) => [name, removal?.fate]);
  const actions = ({ resources }) => resources.map(({ name, action }) => [name, action]);
  const canary = new RegExp(`CANARY|${btoa("CANARY")}`);

  test("a sync writes Git's values over the ignored fields of the objects that it writes", async () => {
    const cases = {
      writes: [],
      respects: ["RespectIgnoreDifferences=true"],
      skips: ["ApplyOutOfSyncOnly=true"],
    };
    const ignoreDifferences = [
      { group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] },
      { kind: "Secret", jqPathExpressions: [".data.password"] },
      { kind: "ConfigMap", name: "hook", jsonPointers: ["/data/ca"] },
    ];
    const objectsIn = (namespace, replicas, password, ca) => [
      deployment({ replicas, metadata: { namespace } }),
      secret("db", { stringData: { password } }),
      configMap("hook", { ca }),
    ];
    const base = {};
    const head = {};
    for (const [name, syncOptions] of Object.entries(cases)) {
      await fill(name, configMap("a"), ...objectsIn(name, 7, "CANARY-real", "CANARY-injected"));
      base[`apps/${name}.yaml`] = app(name, { ...at(name, ...syncOptions), ignoreDifferences });
      base[`${name}/rest.yaml`] = stream(...objectsIn(name, 2, "changeme", "none"));
      base[`${name}/a.yaml`] = configMap("a");
      head[`${name}/a.yaml`] = configMap("a", { k: "1" });
    }
    const { writes, respects, skips, stdout } = await planLive(base, head);
    expect(writes.resources).toMatchObject([
      { name: "a" },
      { name: "hook", action: "update", changes: [{ path: "data.ca", new: "none" }] },
      { name: "web", action: "update", changes: [{ path: "spec.replicas", old: 7, new: 2 }] },
      { name: "db", action: "update", changes: [{ path: "data.password", secret: true }] },
    ]);
    expect([actions(respects), actions(skips)]).toEqual([[["a", "update"]], [["a", "update"]]]);
    expect(stdout).not.toMatch(canary);
  });

  test("a sync creates a missing object, and a replace drops what a controller filled in", async () => {
    const ignoreDifferences = [{ kind: "Secret", name: "spared", jsonPointers: ["/data"] }];
    const filled = (name) => secret(name, { stringData: { token: "CANARY" } });
    await fill("wiped", configMap("a"), configMap("still"), filled("lost"), filled("spared"));
    const appWith = (...more) =>
      app("shop", { ...at("wiped", "RespectIgnoreDifferences=true", ...more), ignoreDifferences });
    const { shop, stdout } = await planLive(
      {
        "apps.yaml": appWith(),
        "shop/a.yaml": configMap("a"),
        "shop/rest.yaml": stream(
          configMap("missing"),
          configMap("still"),
          secret("lost", {}),
          secret("spared", {}),
        ),
      },
      { "apps.yaml": appWith("Replace=true"), "shop/a.yaml": configMap("a", { k: "1" }) },
    );
    expect(actions(shop)).toEqual([
      ["a", "update"],
      ["missing", "create"],
      ["lost", "update"],
    ]);
    expect(shop.resources[2].warnings).toContainEqual(expect.stringContaining("removes data"));
    expect(stdout).not.toMatch(canary);
  });

  test.each(["Replace=true", "ServerSideApply=true", "Validate=true"])(
    "with %s, objects that are as Git has them stay unchanged",
    async (option) => {
      const namespace = `calm-${option.split("=")[0].toLowerCase()}`;
      const role = {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "ClusterRole",
        metadata: { name: namespace },
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "b" } }] },
        rules: [],
      };
      const objects = [
        deployment({ metadata: { namespace } }),
        secret("text", { stringData: { a: "1" } }),
        secret("coded", { data: { a: btoa("1") } }),
        { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } },
      ];
      const aggregated = { ...role, rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] };
      await fill(
        namespace,
        ...[configMap("a"), aggregated, ...objects].map((each) => marked(each, namespace)),
      );
      const plans = await planLive(
        {
          "apps.yaml": app(namespace, at(namespace, option)),
          [`${namespace}/a.yaml`]: configMap("a"),
          [`${namespace}/rest.yaml`]: stream(role, ...objects),
        },
        { [`${namespace}/a.yaml`]: configMap("a", { k: "1" }) },
      );
      expect(actions(plans[namespace])).toEqual([["a", "update"]]);
    },
  );

  test("an unchanged claim that has drifted is recreated with Force=true, and else fails the sync", async () => {
    const claims = (storageClassName) =>
      Object.entries({ forced: options("Force=true"), plain: {} }).map(([name, annotations]) => ({
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        metadata: { name, annotations },
        spec: {
          accessModes: ["ReadWriteOnce"],
          resources: { requests: { storage: "1Gi" } },
          storageClassName,
        },
      }));
    const names = ["drifted", "drifted-only"];
    for (const name of names) await fill(name, ...claims("slow"));
    const plans = await planLive(
      {
        "apps.yaml": stream(
          app("drifted", at("drifted")),
          app("drifted-only", at("drifted-only", "ApplyOutOfSyncOnly=true")),
        ),
        ...Object.fromEntries(names.map((name) => [`${name}/claims.yaml`, stream(...claims("fast"))])),
      },
      Object.fromEntries(names.map((name) => [`${name}/b.yaml`, configMap("b")])),
    );
    for (const name of names)
      expect(plans[name].resources).toMatchObject([
        { name: "b" },
        {
          name: "forced",
          action: "replace",
          replacement: { sync: "recreates" },
          dataAtRisk: expect.any(String),
        },
        { name: "plain", action: "replace", replacement: { sync: "fails" } },
      ]);
  });

  test("leftovers go with Prune=false or with the Application, in whichever namespace they are", async () => {
    await fill("lifted", marked(configMap("a"), "lifted"), marked(configMap("near"), "lifted"));
    await fill("former", marked(configMap("far"), "former", {}, "lifted"));
    await fill("reborn", marked(configMap("old"), "reborn"));
    for (const name of ["deleted", "orphaning"])
      await fill(name, marked(configMap("a"), name), marked(configMap("old"), name, options("Prune=false")));
    const { lifted, deleted, orphaning, reborn } = await planLive(
      {
        "apps.yaml": stream(
          app("lifted", at("lifted", "Prune=false")),
          finalized(app("deleted", at("deleted"))),
          app("orphaning", at("orphaning")),
        ),
        ...Object.fromEntries(
          ["lifted", "deleted", "orphaning", "reborn"].map((name) => [`${name}/a.yaml`, configMap("a")]),
        ),
      },
      { "apps.yaml": stream(app("lifted", at("lifted")), app("reborn", at("reborn"))) },
    );
    expect(fates(lifted)).toEqual([
      ["far", "pruned"],
      ["near", "pruned"],
    ]);
    expect(fates(deleted)).toEqual([
      ["a", "pruned"],
      ["old", "pruned"],
    ]);
    expect(fates(orphaning)).toEqual([["a", "left"]]);
    expect(fates(reborn)).toEqual([
      ["a", undefined],
      ["old", "pruned"],
    ]);
  });

  test("whoever may list only one namespace gets its leftovers, and is told of the rest", async () => {
    await fill("narrow", marked(configMap("a"), "narrow"), marked(configMap("old"), "narrow"));
    await kubectl("create -n narrow serviceaccount reader");
    await kubectl(
      "create -n narrow rolebinding reader --clusterrole=cluster-admin --serviceaccount=narrow:reader",
    );
    const token = (await kubectl("create -n narrow token reader")).trim();
    const { commit, cli } = await startPlanning({
      "apps.yaml": app("narrow", at("narrow", "Prune=false")),
      "narrow/a.yaml": configMap("a"),
    });
    await commit({ "apps.yaml": app("narrow", at("narrow")) });
    const { stdout } = await cli(["--live", "-o", "json"], liveEnvironment(kube, token));
    expect(fates(JSON.parse(stdout).applications[0])).toEqual([["old", "pruned"]]);
    expect(stdout).toContain("only in the application's namespaces");
    expect((await cli([])).stdout).toContain("plan --live lists them");
  });

  test("the live object decides whether it is deleted", async () => {
    const owned = marked(configMap("owned"), "fates");
    owned.metadata.ownerReferences = [{ apiVersion: "v1", kind: "Service", name: "x", uid: "1" }];
    await fill(
      "fates",
      marked(configMap("a"), "fates"),
      marked(configMap("guarded"), "fates", options("Prune=false")),
      marked(configMap("theirs"), "fates", {}, "other"),
      marked(configMap("unguarded"), "fates"),
      owned,
    );
    await fill(
      "ended",
      marked(configMap("guarded"), "ended", options("Delete=false")),
      marked(configMap("kept"), "ended", { "helm.sh/resource-policy": "keep" }),
    );
    const plans = await planLive(
      {
        "apps.yaml": stream(app("fates", at("fates")), finalized(app("ended", at("ended")))),
        "fates/a.yaml": configMap("a"),
        "fates/rest.yaml": stream(
          ...["guarded", "owned", "theirs"].map((name) => configMap(name)),
          configMap("unguarded", {}, { annotations: options("Prune=false") }),
        ),
        "ended/all.yaml": stream(configMap("guarded"), configMap("kept")),
      },
      { "apps.yaml": app("fates", at("fates")), "fates/rest.yaml": "" },
    );
    expect(fates(plans.fates)).toEqual([
      ["guarded", "left"],
      ["owned", "left"],
      ["theirs", "left"],
      ["unguarded", "pruned"],
    ]);
    expect(fates(plans.ended)).toEqual([
      ["guarded", "left"],
      ["kept", "left"],
    ]);
  });

  test("a live Secret's value is hidden in every other object", async () => {
    const password = "CANARY-rotated";
    const data = { whole: password, url: `db://app:${password}@db`, coded: btoa(password), pin: "CANARY" };
    await fill(
      "copied",
      secret("db", { stringData: { password, pin: "CANARY" } }),
      configMap("a", { ...data, plain: "by hand" }),
    );
    const inGit = { whole: "?", url: "?", coded: "?", pin: "?", plain: "?" };
    const { shop, stdout } = await planLive(
      {
        "apps.yaml": app("shop", at("copied")),
        "shop/db.yaml": secret("db", { stringData: { password: "changeme" } }),
        "shop/a.yaml": configMap("a", inGit),
      },
      { "shop/a.yaml": configMap("a", { ...inGit, pasted: password }) },
    );
    expect(shop.drift.flatMap(({ live }) => live ?? [])).toEqual(['"by hand"']);
    expect(shop.drift).toHaveLength(6);
    expect(stdout).not.toMatch(canary);
  });

  test("an object that Argo CD has marked as another's fails a sync with FailOnSharedResource", async () => {
    await fill("taken", configMap("a"), configMap("b", {}, trackedAs("other:/ConfigMap:taken/b")));
    const { shop } = await planLive(
      { "apps.yaml": app("shop", at("taken", "FailOnSharedResource=true")), "shop/a.yaml": configMap("a") },
      { "shop/b.yaml": configMap("b") },
    );
    expect(shop.resources).toMatchObject([
      { name: "b", refusal: expect.stringContaining("application other") },
    ]);
  });

  test("a replace resets the replicas that an autoscaler holds, and an excluded kind is not missed", async () => {
    const web = deployment({ metadata: { namespace: "scaled" } });
    const unscaled = { ...web, spec: { ...web.spec, replicas: undefined } };
    await fill("scaled", unscaled, configMap("a"));
    await kubectl(
      'patch -n scaled deployment/web --subresource=scale --field-manager=kube-controller-manager -p {"spec":{"replicas":7}}',
    );
    const endpoints = { apiVersion: "v1", kind: "Endpoints", metadata: { name: "db" } };
    const { shop, stdout } = await planLive(
      {
        "apps.yaml": app("shop", at("scaled", "Replace=true")),
        "shop/web.yaml": stream(unscaled, endpoints),
        "shop/a.yaml": configMap("a"),
      },
      { "shop/a.yaml": configMap("a", { k: "1" }) },
    );
    expect(stdout).toContain("from 7 to 1");
    expect(shop.drift).toBeUndefined();
  });

  test("a project that Git does not hold is read from the cluster", async () => {
    await kubectl("apply -f -", crd("argoproj.io", "AppProject", "v1alpha1"));
    await kubectl("wait --for=condition=Established crd/appprojects.argoproj.io");
    const spec = { sourceRepos: ["*"], destinations: [{ server: "*", namespace: "argocd" }] };
    await fill("argocd", {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "AppProject",
      metadata: { name: "team" },
      spec,
    });
    const apps = stream(
      app("allowed", { ...at("argocd"), project: "team" }),
      app("astray", { ...at("default"), project: "team" }),
      app("lost", { ...at("default"), project: "typo" }),
    );
    const files = (k) =>
      Object.fromEntries(
        ["allowed", "astray", "lost"].map((name) => [`${name}/a.yaml`, configMap(name, { k })]),
      );
    const { allowed, astray, lost, code } = await planLive({ "apps.yaml": apps, ...files("1") }, files("2"));
    expect([allowed.outcome, astray.code, lost.code, code]).toEqual([
      "planned",
      "forbidden",
      "unknown-project",
      2,
    ]);
  });
});
