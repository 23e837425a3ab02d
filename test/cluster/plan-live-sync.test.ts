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
    await fill("present");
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

  test("an object that Argo CD has marked as another's fails a sync with FailOnSharedResource", async () => {
    await fill("taken", configMap("b", {}, trackedAs("other:/ConfigMap:taken/b")));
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
