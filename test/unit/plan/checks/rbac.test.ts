import { describe, expect, test } from "vitest";
import { assessed, briefOf } from "../../../support/checks.ts";
import {
  binding,
  clusterBinding,
  clusterRole,
  FILLER,
  role,
  rule,
} from "../../../support/risky-manifests.ts";

const gains = (old, next) => briefOf(["rbac-wildcard", "rbac-secrets", "rbac-cluster-admin"], old, next);
const codesOf = async (old, next) => (await assessed(old, next)).findings.map(({ code }) => code);

const PODS = rule("", "pods", "get");
const SECRETS = rule("", "secrets", "get,list");
const ALL = rule("*", "*", "*");
const bound = (...rules) => [role("app", ...rules), binding("app", "Role/app", ["web"])];
const labelled = (manifest, labels) => ({ ...manifest, metadata: { ...manifest.metadata, labels } });
const aggregatedInto = (name, ...rules) =>
  labelled(clusterRole("part", ...rules), { [`rbac.authorization.k8s.io/aggregate-to-${name}`]: "true" });
const WHOLE = {
  ...clusterRole("whole"),
  aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] },
};

describe("a role", () => {
  test.each([
    [SECRETS, "rbac-secrets", "access to Secrets (get, list)"],
    [rule("*", "secrets", "*"), "rbac-secrets", "access to Secrets (every verb)"],
    [rule("apps", "deployments", "*"), "rbac-wildcard", "a wildcard (every verb on deployments.apps)"],
    [rule("apps", "*", "get"), "rbac-wildcard", "a wildcard (get on every resource of apps)"],
    [rule("*", "pods", "get"), "rbac-wildcard", "a wildcard (get on pods of every group)"],
    [
      rule("", "*", "list"),
      "rbac-wildcard",
      "a wildcard (list on every resource of the core group; Secrets included)",
    ],
    [ALL, "rbac-wildcard", "every verb on every resource"],
  ])("gains %j", async (added, code, what) => {
    expect(await gains(bound(PODS), bound(PODS, added))).toEqual([
      `warning Role shop/app: gains ${what} in namespace shop, for ServiceAccount shop/web`,
    ]);
    expect(await codesOf(bound(PODS), bound(PODS, added))).toEqual([code]);
  });

  test("counts though Git binds nobody to it", async () => {
    expect(
      await gains(
        [clusterRole("app", PODS)],
        [clusterRole("app", { nonResourceURLs: ["*"], verbs: ["get"] })],
      ),
    ).toEqual(["warning ClusterRole app: gains a wildcard (get on every non-resource URL)"]);
  });

  test("names only the verbs that are new", async () => {
    expect(await gains(bound(SECRETS), bound(rule("", "secrets", "list,delete,get")))).toEqual([
      expect.stringContaining("(delete)"),
    ]);
  });

  test("a named Secret is worth knowing, and losing the names is a gain", async () => {
    const named = (names) => bound(rule("", "secrets", "get", names));
    expect(await gains(named("a"), named("b,a"))).toEqual([
      expect.stringMatching(/^info .*access to the Secret b \(get\)/),
    ]);
    expect(await gains(named("a"), named())).toEqual([
      expect.stringMatching(/^warning .*access to Secrets \(get\)/),
    ]);
  });

  test.each([
    ["reordered", bound(PODS, SECRETS), bound(SECRETS, PODS)],
    [
      "split",
      bound(rule("", "pods,secrets", "get,list")),
      bound(PODS, rule("", "secrets", "list"), rule("", "secrets", "get")),
    ],
    ["narrowed from a wildcard", bound(ALL), bound(SECRETS, rule("apps", "*", "*"))],
    ["narrowed to names", bound(SECRETS), bound(rule("", "secrets", "get", "a"))],
    ["for another group's secrets", bound(PODS), bound(rule("vault.example.test", "secrets", "get"))],
    ["for every verb on one object", bound(PODS), bound(rule("", "configmaps", "*", "lock"))],
    ["renamed", bound(SECRETS), [role("new", SECRETS), binding("new", "Role/new", ["web"])]],
    ["renamed, with nobody bound", [FILLER, clusterRole("old", ALL)], [FILLER, clusterRole("new", ALL)]],
    [
      "moved from the cluster to a namespace",
      [clusterRole("app", SECRETS), clusterBinding("app", "app", ["web"])],
      bound(SECRETS),
    ],
    ["removed", [FILLER, ...bound(ALL)], [FILLER]],
    ["relabelled", [clusterRole("app", ALL)], [labelled(clusterRole("app", ALL), { team: "a" })]],
  ])("gains nothing if it is %s", async (_, old, next) => {
    expect(await gains(old, next)).toEqual([]);
  });

  test("gains nothing that its holders have by another application's binding", async () => {
    const platform = [clusterBinding("all", "cluster-admin", ["web"])];
    expect(await gains({ platform, shop: bound(PODS) }, { platform, shop: bound(ALL) })).toEqual([]);
  });

  test("gains by moving from a namespace to the cluster", async () => {
    expect(
      await gains(bound(SECRETS), [clusterRole("app", SECRETS), clusterBinding("app", "app", ["web"])]),
    ).toEqual([
      "warning ClusterRole app: gains access to Secrets (get, list) across the cluster, for ServiceAccount shop/web",
    ]);
  });

  test("with lists that multiply to billions is still compared", async () => {
    const many = (prefix) => Array.from({ length: 1500 }, (_, i) => `${prefix}${i}`).join();
    expect(await codesOf([], [role("app", rule(`${many("g")},*`, many("r"), many("v")))])).toEqual([
      "rbac-wildcard",
    ]);
  });
});

describe("aggregation", () => {
  test("into view gives Secrets, and into edit gives nothing new", async () => {
    expect(await gains([], [aggregatedInto("view", SECRETS)])).toEqual([
      "warning ClusterRole part: gains access to Secrets (get, list), and is aggregated into ClusterRole view",
    ]);
    expect(await gains([], [aggregatedInto("edit", SECRETS)])).toEqual([]);
  });

  test("a label alone gives a role's rules to the holders of another", async () => {
    const whole = [WHOLE, clusterBinding("whole", "whole", ["web"])];
    const part = clusterRole("part", SECRETS);
    expect(await gains([...whole, part], [...whole, labelled(part, { part: "yes" })])).toEqual([
      expect.stringMatching(
        /part: gains .* for ServiceAccount shop\/web, and is aggregated into ClusterRole whole$/,
      ),
    ]);
  });

  test("a new aggregate gains what it takes in, and is not told beside a new part", async () => {
    const part = labelled(clusterRole("part", SECRETS), { part: "yes" });
    expect(await gains([part], [part, WHOLE])).toEqual([expect.stringMatching(/^warning ClusterRole whole/)]);
    expect(await gains([], [part, WHOLE])).toEqual([expect.stringMatching(/^warning ClusterRole part/)]);
  });
});

describe("a binding", () => {
  test.each([
    [
      clusterBinding("b", "cluster-admin", ["web"]),
      "rbac-cluster-admin",
      "every verb on every resource across the cluster, through ClusterRole cluster-admin",
    ],
    [
      binding("b", "ClusterRole/cluster-admin", ["web"]),
      "rbac-cluster-admin",
      "every verb on every resource in namespace shop",
    ],
    [clusterBinding("b", "root", ["web"]), "rbac-cluster-admin", "through ClusterRole root"],
    [
      binding("b", "ClusterRole/root", ["web"]),
      "rbac-wildcard",
      "in namespace shop, through ClusterRole root",
    ],
    [binding("b", "ClusterRole/admin", ["web"]), "rbac-secrets", "access to Secrets"],
    [clusterBinding("b", "edit", ["web"]), "rbac-secrets", "across the cluster"],
    [binding("b", "Role/app", ["web"]), "rbac-secrets", "through Role shop/app"],
  ])("case %# is $1: $2", async (added, code, says) => {
    const platform = [
      clusterRole("root", ALL),
      role("app", SECRETS),
      aggregatedInto("admin", rule("example.test", "*", "*")),
    ];
    const { findings } = await assessed({ platform, shop: [] }, { platform, shop: [added] });
    expect(findings).toMatchObject([
      { code, severity: "warning", object: { name: "b" }, message: expect.stringContaining(says) },
    ]);
  });

  test("names only the new subject", async () => {
    const admins = (...names) => [
      clusterBinding(
        "admins",
        "cluster-admin",
        names.map((name) => ({ kind: "User", name })),
      ),
    ];
    expect(await gains(admins("a"), admins("b", "a"))).toEqual([
      expect.stringContaining("gives User b every verb"),
    ]);
  });

  test("for everybody is an error", async () => {
    const everybody = [{ kind: "Group", name: "system:authenticated" }];
    expect(await gains([], [clusterBinding("b", "cluster-admin", everybody)])).toEqual([
      expect.stringMatching(/^error/),
    ]);
  });

  test.each([
    ["to view", [], [clusterBinding("b", "view", ["web"])]],
    ["to a role that Git does not show", [], [clusterBinding("b", "unknown", ["web"])]],
    ["to a Role that has the name of a built-in role", [], [binding("b", "Role/admin", ["web"])]],
    [
      "that is renamed",
      [clusterBinding("a", "cluster-admin", ["web"])],
      [clusterBinding("b", "cluster-admin", ["web"])],
    ],
    [
      "that loses a subject",
      [clusterBinding("a", "admin", ["web", "api"])],
      [clusterBinding("a", "admin", ["web"])],
    ],
    [
      "that narrows",
      [clusterBinding("a", "cluster-admin", ["web"])],
      [binding("b", "ClusterRole/edit", ["web"])],
    ],
    [
      "that spells its subject as a user",
      [clusterBinding("a", "edit", ["web"])],
      [clusterBinding("a", "edit", [{ kind: "User", name: "system:serviceaccount:shop:web" }])],
    ],
  ])("%s gives nothing", async (_, old, next) => {
    expect(await gains(old, next)).toEqual([]);
  });

  test("in a second namespace is a gain", async () => {
    const first = binding("a", "ClusterRole/edit", ["web"]);
    expect(await gains([first], [first, binding("a", "ClusterRole/edit", ["web"], "blog")])).toEqual([
      expect.stringContaining("in namespace blog"),
    ]);
  });
});

test("a new operator gives one finding for each code", async () => {
  const controllers = ["issuers", "orders", "challenges", "webhook"].flatMap((name) => [
    clusterRole(name, SECRETS, rule("example.test", name, "*")),
    clusterBinding(name, name, ["operator"]),
  ]);
  expect(await gains([], [...controllers, ...bound(SECRETS)])).toEqual([
    expect.stringMatching(
      /^warning ClusterRole challenges: .*; ClusterRole issuers, .*, Role shop\/app also bring access to Secrets$/,
    ),
    expect.stringMatching(/^warning ClusterRole challenges: .* also bring wildcards$/),
  ]);
});

describe("a way to other permissions", () => {
  const RBAC = "rbac.authorization.k8s.io";
  const afterAdding = (added) => briefOf(["rbac-escalation"], bound(PODS), bound(PODS, added));
  const named = (written, name) => ({ ...written, resourceNames: [name] });

  test.each([
    [rule(RBAC, "roles", "get,escalate,bind"), "escalate, bind on roles"],
    [rule("", "users,groups", "impersonate"), "impersonate on users, groups"],
    [named(rule(RBAC, "clusterroles", "bind"), "cluster-admin"), "bind on clusterroles"],
    [named(rule("", "groups", "impersonate"), "system:masters"), "impersonate on groups"],
  ])("%j is a warning", async (added, what) => {
    expect(await afterAdding(added)).toEqual([
      `warning Role shop/app: gains a way to other permissions (${what}) in namespace shop, for ServiceAccount shop/web`,
    ]);
  });

  test.each([
    rule(RBAC, "roles", "create,update"),
    rule("example.test", "roles", "bind"),
    named(rule(RBAC, "clusterroles", "bind"), "view"),
    rule(RBAC, "roles", "*"),
  ])("%j is none, or is a wildcard", async (added) => {
    expect(await afterAdding(added)).toEqual([]);
  });
});
