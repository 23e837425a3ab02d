import { describe, expect, test } from "vitest";
import { toApplication } from "../../../../lib/argo/application/application.ts";
import { projectListOf } from "../../../../lib/argo/installation/projects.ts";
import {
  limitsOf,
  whyApplicationIsForbidden,
  whyObjectIsForbidden,
} from "../../../../lib/argo/rules/permissions.ts";
import { application, argoSecret, configMap } from "../../../support/fixtures.ts";
import { EVERY_KIND, installationOf, project } from "../../../support/projects.ts";
import { clusterSecret } from "../../../support/sets.ts";

const URL = "https://git.example.test/team/deploy.git";
const PROD = "https://prod.example.test";

function shop({ source = {}, namespace = "argocd", ...spec } = {}) {
  const manifest = application(
    "shop",
    { repoURL: URL, path: "shop", ...source },
    { project: "team", ...spec },
  );
  return toApplication({ ...manifest, metadata: { name: "shop", namespace } });
}
const verdict = (manifests, app = shop(), options?) =>
  whyApplicationIsForbidden(app, installationOf(manifests, options))?.message ?? "permitted";
const settings = (data) => configMap("argocd-cm", data);

describe("an application", () => {
  test.each([
    [["https://git.example.test/team/*"], URL, true],
    [["https://git.example.test/*"], URL, false],
    [["https://git.example.test/**"], URL, true],
    [["HTTPS://git.example.test/team/Deploy"], URL, true],
    [["https://git.example.test/team/deploy/"], URL, false],
    [["git@git.example.test:team/deploy.git"], URL, false],
    [["git@git.example.test:team/*"], "ssh://git@git.example.test/team/deploy.git", true],
    [["*", "!https://git.example.test/team/*"], URL, false],
    [["!https://git.example.test/other/*"], URL, true],
    [["!*"], URL, true],
    [["*.git"], URL, true],
    [["*://git.example.test/team/*"], URL, false],
    [["https://git.example.test:*/team/*"], "https://git.example.test:8443/team/deploy", false],
    [["https://git.example.test/team/{deploy,other}"], URL, false],
    [["https://git.example.test/team/[deploy"], URL, false],
    [[], URL, false],
  ])("sourceRepos %j and %s", (sourceRepos, repoURL, isPermitted) => {
    expect(verdict([project("team", { sourceRepos })], shop({ source: { repoURL } }))).toBe(
      isPermitted
        ? "permitted"
        : `spec.source: the project team does not permit the repository ${repoURL} (sourceRepos)`,
    );
  });

  test("every source counts, also one that only lends files", () => {
    const sources = [
      { repoURL: URL, path: "a" },
      { repoURL: "https://other.test/values", ref: "values" },
    ];
    expect(verdict([project("team", { sourceRepos: [URL] })], shop({ sources }))).toMatch(
      /^spec.sources\[1\]: /,
    );
  });

  test.each([
    [[{ name: "prod", namespace: "sh*" }], true],
    [[{ server: PROD, namespace: "shop" }], true],
    [[{ server: PROD }], false],
    [[{ name: "stage", namespace: "*" }], false],
    [[{ server: "*", namespace: "!kube-system" }], true],
    [
      [
        { server: "*", namespace: "*" },
        { server: "*", namespace: "!shop" },
      ],
      false,
    ],
    [
      [
        { server: "*", namespace: "*" },
        { name: "*", namespace: "!shop" },
      ],
      true,
    ],
    [
      [
        { server: "*", namespace: "*" },
        { name: "!prod", namespace: "other" },
      ],
      false,
    ],
    [
      [
        { server: "*", namespace: "*" },
        { server: `!${PROD}`, namespace: "other" },
      ],
      true,
    ],
  ])("destinations %j, whether it names its cluster or its server", (destinations, isPermitted) => {
    for (const cluster of [{ name: "prod" }, { server: `${PROD}/` }]) {
      const app = shop({ destination: { ...cluster, namespace: "shop" } });
      expect(verdict([project("team", { destinations }), clusterSecret("prod")], app)).toMatch(
        isPermitted ? "permitted" : "does not permit the namespace shop on the cluster prod (destinations)",
      );
    }
  });

  test("without its cluster's Secret, only what surely forbids it counts", () => {
    const app = shop({ destination: { name: "prod", namespace: "shop" } });
    const under = (spec) => verdict([project("team", spec)], app, { knowsAllClusters: false });
    expect(under({ destinations: [{ server: PROD, namespace: "shop" }] })).toBe("permitted");
    expect(under({ destinations: [], permitOnlyProjectScopedClusters: true })).toBe("permitted");
    expect(under({ destinations: [{ server: PROD, namespace: "till" }] })).toContain("(destinations)");
    expect(under({ destinations: [{ name: "stage", namespace: "*" }] })).toContain("(destinations)");
  });

  test("a Secret that names the project permits its repository, or its cluster's namespaces", () => {
    const team = project("team", {
      sourceRepos: [],
      destinations: [],
      permitOnlyProjectScopedClusters: true,
    });
    const repository = argoSecret("repository", "deploy", { url: URL, project: "team" });
    const on = (data, namespace = "shop") =>
      verdict(
        [team, repository, clusterSecret("prod", {}, data)],
        shop({ destination: { name: "prod", namespace } }),
      );
    expect(on({ project: "team" })).toBe("permitted");
    expect(on({ project: "team", namespaces: "till, shop" })).toBe("permitted");
    expect(on({ project: "team", namespaces: "till" })).toContain("(destinations)");
    expect(on({ project: "other" })).toContain("(permitOnlyProjectScopedClusters)");
  });

  test.each([
    [undefined, false],
    [["team-*"], true],
    [["/^team-[ab]$/"], true],
    [["/^team-b/"], false],
  ])("sourceNamespaces %j", (sourceNamespaces, isPermitted) => {
    expect(verdict([project("team", { sourceNamespaces })], shop({ namespace: "team-a" }))).toMatch(
      isPermitted ? "permitted" : "Applications in the namespace team-a (sourceNamespaces)",
    );
  });

  test("a global project adds to the projects that it selects, and an unseen one may permit anything", () => {
    const globalProjects = "[{projectName: all, labelSelector: {matchLabels: {tier: gold}}}]";
    const under = (tier, ...more) =>
      verdict([
        settings({ globalProjects }),
        project("team", { sourceRepos: [] }, { labels: { tier } }),
        ...more,
      ]);
    expect(under("gold", project("all", { sourceRepos: [URL] }))).toBe("permitted");
    expect(under("gold", project("all", { sourceRepos: [`!${URL}`] }))).toContain("(sourceRepos)");
    expect(under("tin", project("all"))).toContain("(sourceRepos)");
    expect(under("gold")).toBe("permitted");
  });

  test("its project is missing only if a list of all projects lacks it", () => {
    expect(verdict([project("default"), project("other")])).toBe("permitted");
    expect(verdict([projectListOf("argocd", ["team"])])).toBe("permitted");
    expect(verdict([projectListOf("argocd", ["other"])])).toContain('the project "team" does not exist');
    expect(verdict([projectListOf("argocd", ["other"])], shop({ project: "" }))).toBe("permitted");
  });

  test("a project outside Argo CD's namespace is not read", () => {
    expect(verdict([project("team", { sourceRepos: [] }, { namespace: "team" })])).toBe("permitted");
  });

  test("signed commits are unsupported, for the Git sources that need them", () => {
    const policy = (mode, ...urls) => ({
      sourceIntegrity: { git: { policies: [{ repos: urls.map((url) => ({ url })), gpg: { mode } }] } },
    });
    const kindUnder = (spec, app = shop()) =>
      whyApplicationIsForbidden(app, installationOf([project("team", spec)]))?.kind;
    const signatureKeys = [{ keyID: "4AEE18F83AFDEB23" }];
    expect([kindUnder({ signatureKeys }), kindUnder(policy("head", "*"))]).toEqual([
      "unsupported",
      "unsupported",
    ]);
    expect(kindUnder({ signatureKeys }, shop({ source: { chart: "web" } }))).toBeUndefined();
    expect(kindUnder(policy("none", "*"))).toBeUndefined();
    expect(kindUnder(policy("head", "*", `!${URL}`))).toBeUndefined();
  });

  test("impersonation needs a service account, and driftgate's sync cannot use one", () => {
    const on = settings({ "application.sync.impersonation.enabled": "true" });
    const team = project("team", {
      destinationServiceAccounts: [{ server: "*", namespace: "shop", defaultServiceAccount: "deployer" }],
    });
    const synced = argoSecret(
      "cluster",
      "prod",
      { name: "prod", server: PROD },
      { "driftgate.io/sync": "true" },
    );
    expect(verdict([on, project("team")])).toContain("has no service account");
    expect(verdict([on, team])).toBe("permitted");
    expect(verdict([on, team, synced], shop({ destination: { name: "prod", namespace: "shop" } }))).toContain(
      "cannot do",
    );
  });

  test("argocd-cm can turn in-cluster off", () => {
    expect(verdict([settings({ "cluster.inClusterEnabled": "false" })])).toContain("forbids in-cluster");
  });

  test("a project of the wrong shape is refused by field", () => {
    expect(() => installationOf([project("team", { sourceRepos: "*" })])).toThrow("spec.sourceRepos");
  });
});

describe("an object", () => {
  const role = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", name: "team-read" };
  const map = { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "rates" };
  const widget = { apiVersion: "example.test/v1", kind: "Widget", namespace: "shop", name: "a" };
  const maps = [{ group: "", kind: "ConfigMap" }];
  const roles = (name) => [{ group: "rbac.*", kind: "ClusterRole", name }];

  test.each([
    [{ clusterResourceWhitelist: undefined }, role, "not in clusterResourceWhitelist"],
    [{ clusterResourceWhitelist: undefined }, map, undefined],
    [{ clusterResourceWhitelist: roles("team-*") }, role, undefined],
    [{ clusterResourceWhitelist: roles("ops-*") }, role, "not in clusterResourceWhitelist"],
    [{ clusterResourceBlacklist: roles("") }, role, "in clusterResourceBlacklist"],
    [{ namespaceResourceWhitelist: [] }, map, "not in namespaceResourceWhitelist"],
    [{ namespaceResourceWhitelist: maps }, map, undefined],
    [{ namespaceResourceBlacklist: EVERY_KIND }, role, undefined],
    [{ namespaceResourceBlacklist: maps }, map, "in namespaceResourceBlacklist"],
    [
      { destinations: [{ server: "*", namespace: "shop" }] },
      { ...map, namespace: "till" },
      "not in destinations",
    ],
    [{ namespaceResourceWhitelist: maps }, { ...widget, isScopeGuessed: true }, undefined],
    [
      { namespaceResourceWhitelist: maps, clusterResourceWhitelist: [] },
      { ...widget, isScopeGuessed: true },
      "Widget",
    ],
  ])("under %j: %j", (spec, object, rule) => {
    const installation = installationOf([project("team", spec)]);
    expect(whyObjectIsForbidden(object, shop(), installation)).toEqual(rule && expect.stringContaining(rule));
    // A rule that can forbid an object must make its application be evaluated again.
    if (rule) expect(limitsOf(shop(), installation)).toBeDefined();
  });

  test("a project that permits everything is the same as none", () => {
    expect(limitsOf(shop(), installationOf([project("team")]))).toBeUndefined();
  });

  test.each([
    [{ namespaces: "shop" }, map, undefined],
    [{ namespaces: "till,bank" }, map, "allows only the namespaces till, bank"],
    [{ namespaces: "shop" }, role, "no clusterResources"],
    [{ namespaces: "shop", clusterResources: "true" }, role, undefined],
    [{ clusterResources: "false" }, role, undefined],
  ])("on a cluster with %j: %j", (data, object, limit) => {
    const app = shop({ destination: { name: "prod", namespace: "shop" } });
    expect(whyObjectIsForbidden(object, app, installationOf([clusterSecret("prod", {}, data)]))).toEqual(
      limit && expect.stringContaining(limit),
    );
  });
});
