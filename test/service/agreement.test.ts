import { expect, test } from "vitest";
import { failsPlan } from "../../lib/plan/model/plan.ts";
import { getHistory, getRevisionPlan } from "../../lib/service/queries/applications.ts";
import { checkAgreement, checkRandomAgreement } from "../simulation/agreement/property.ts";
import {
  CLUSTER_SECRETS,
  CREDENTIALS,
  SECRET_INPUT,
  TWENTY_OBJECTS,
  widgetCrd,
} from "../simulation/agreement/random-fleet.ts";
import { NO_FAULTS } from "../simulation/faults.ts";
import { createRandom } from "../simulation/random.ts";
import { REPOSITORY } from "../simulation/repository.ts";
import { application, configMap, deployment } from "../support/fixtures.ts";
import { briefOf } from "../support/plan.ts";
import { applicationSet, clusterSecret } from "../support/sets.ts";

const app = (name, more = {}) => application(name, { repoURL: REPOSITORY, path: name }, more);
const PRUNING = { syncPolicy: { automated: { prune: true } } };
const teams = applicationSet(
  [{ git: { repoURL: REPOSITORY, revision: "main", files: [{ path: "teams/*.json" }] } }],
  {
    source: { repoURL: REPOSITORY, path: "shop" },
    template: { destination: { name: "{{.cluster}}", namespace: "{{.name}}" } },
  },
);

/** Checks that the command, the pull request and the push agree, and gives what the service said. Null removes a file. */
function plan(before, change) {
  const texts = (files) =>
    Object.fromEntries(
      Object.entries(files)
        .filter(([, content]) => content !== null)
        .map(([path, content]) => [path, typeof content === "string" ? content : JSON.stringify(content)]),
    );
  return checkAgreement(
    {
      base: texts(before),
      head: texts({ ...before, ...change }),
      clusters: CLUSTER_SECRETS,
      credentials: CREDENTIALS,
    },
    { random: createRandom("1"), duringPush: NO_FAULTS },
  );
}

/** What the status and the Run say, which must be the same for the pull request and the push. */
function verdictsOf({ pull, push }) {
  const [ofPull, ofPush] = [pull, push].map(({ status, run }) => ({
    status: status.state,
    ...Object.fromEntries(
      run.applications
        .filter(({ outcome }) => outcome !== "unaffected")
        .map(({ name, outcome, code }) => [name, code ?? outcome]),
    ),
  }));
  expect(ofPush).toEqual(ofPull);
  return ofPull;
}

test.each(["in-cluster", "prod"])(
  "a CRD change that breaks another application's object fails, on %s",
  async (name) => {
    const destination = { name, namespace: "shop" };
    const answers = await plan(
      {
        "argocd/crds.yaml": app("crds", { destination }),
        "argocd/shop.yaml": app("shop", { destination }),
        "crds/widget.yaml": widgetCrd("integer"),
        "shop/w.yaml": {
          apiVersion: "example.test/v1",
          kind: "Widget",
          metadata: { name: "w" },
          spec: { size: 3 },
        },
      },
      { "crds/widget.yaml": widgetCrd("string") },
    );
    expect(verdictsOf(answers)).toEqual({ status: "failure", crds: "planned", shop: "invalid-object" });
  },
);

test("a set that generates a name which is taken fails", async () => {
  const answers = await plan(
    { "argocd/shop.yaml": app("shop"), "argocd/teams.yaml": teams, "shop/a.yaml": configMap("a") },
    { "teams/shop.json": { name: "shop", cluster: "in-cluster" } },
  );
  expect(verdictsOf(answers)).toEqual({ status: "failure", demo: "name-taken" });
});

test("20 objects that move between applications are moved, in the history too", async () => {
  const answers = await plan(
    {
      "argocd/a.yaml": app("a", PRUNING),
      "argocd/b.yaml": app("b", PRUNING),
      "a/keep.yaml": configMap("a"),
      "b/keep.yaml": configMap("b"),
      "a/bulk.yaml": TWENTY_OBJECTS,
    },
    { "a/bulk.yaml": null, "b/bulk.yaml": TWENTY_OBJECTS },
  );
  expect(verdictsOf(answers)).toEqual({ status: "success", a: "planned", b: "planned" });
  const { history } = await getHistory(answers.store, "argocd/a");
  for (const each of [
    answers.push.plan,
    await getRevisionPlan(answers.store, "argocd/a", history[0].number),
  ]) {
    expect(each.summary).toMatchObject({ move: 20, delete: 0, create: 0, destructive: 0 });
    expect(each.massDeletion).toBeUndefined();
  }
  expect([answers.pull.status.description, answers.push.status.description]).toEqual([
    "20 move",
    "2 planned",
  ]);
});

test("a Secret's data input is unsupported on a cluster that does not sync", async () => {
  const answers = await plan(
    { "argocd/shop.yaml": app("shop"), "shop/a.yaml": configMap("a") },
    { "shop/db.yaml": SECRET_INPUT },
  );
  expect(verdictsOf(answers)).toEqual({ status: "failure", shop: "needs-sync" });
});

test.each([
  { server: "https://prod.example.test", added: {} },
  { server: "https://new.example.test", added: { "agent-second": ["create ConfigMap a"] } },
])(
  "a rendered cluster Secret adds an application only if its server is new: $server",
  async ({ server, added }) => {
    const agents = applicationSet([{ clusters: {} }], {
      metadata: { name: "agent-{{.name}}" },
      source: { repoURL: REPOSITORY, path: "shop" },
      template: { destination: { name: "{{.name}}", namespace: "shop" } },
    });
    const { push } = await plan(
      {
        "argocd/root.yaml": app("root", { destination: { name: "in-cluster", namespace: "argocd" } }),
        "argocd/agents.yaml": agents,
        "root/a.yaml": configMap("a"),
        "shop/a.yaml": configMap("a"),
      },
      { "root/second.yaml": clusterSecret("second", {}, { server }) },
    );
    expect(briefOf(push.plan)).toEqual({ root: ["create Secret second"], ...added });
  },
);

test("a bad generator row fails its set, and the good row beside it is planned", async () => {
  const answers = await plan(
    { "argocd/teams.yaml": teams, "shop/a.yaml": configMap("a") },
    {
      "teams/good.json": { name: "good", cluster: "prod" },
      "teams/bad.json": { name: "Not_A_Name", cluster: "prod" },
    },
  );
  expect(verdictsOf(answers)).toEqual({ status: "failure", demo: "invalid-row", good: "planned" });
  expect(briefOf(answers.pull.plan).good).toEqual(["create ConfigMap a"]);
});

const rowsOf = (name, ...elements) =>
  applicationSet([{ list: { elements } }], {
    name,
    source: { repoURL: REPOSITORY, path: "{{.path}}" },
    template: { destination: { name: "{{.cluster}}", namespace: "shop" } },
  });
const row = (path, cluster = "prod") => ({ name: "db", path, cluster });

test.each([
  {
    why: "an unknown cluster",
    code: "invalid-row",
    files: { "argocd/b.yaml": rowsOf("b", row("db", "unknown")) },
  },
  {
    why: "a repeated name",
    code: "invalid-row",
    files: { "argocd/b.yaml": rowsOf("b", row("other"), row("db")) },
  },
  {
    why: "another set's name",
    code: "name-taken",
    files: { "argocd/a.yaml": rowsOf("a", row("other")), "argocd/b.yaml": rowsOf("b", row("db")) },
  },
])("a row that is refused for $why fails the plan only if its files change", async ({ code, files }) => {
  const base = {
    ...files,
    "argocd/shop.yaml": app("shop"),
    ...Object.fromEntries(
      ["db/a", "db/b", "other/a", "shop/a"].map((path) => [
        `${path}.yaml`,
        configMap(path.replace("/", "-")),
      ]),
    ),
  };
  expect(verdictsOf(await plan(base, { "db/b.yaml": null }))).toEqual({ status: "failure", b: code });
  expect((await plan(base, { "shop/b.yaml": configMap("b") })).pull.status.state).toBe("success");
  // The row's folder may build on this file.
  const { pull } = await plan(base, { "bases/db.yaml": configMap("b") });
  expect(pull.plan.applications.filter(failsPlan)).toMatchObject([
    { name: "b", code: "unknown-applications" },
  ]);
});

test("a create-only set does not keep what it generated before a parent's clusters were known", async () => {
  const agents = applicationSet([{ clusters: { selector: {} } }], {
    metadata: { name: "agent-{{.nameNormalized}}" },
    source: { repoURL: REPOSITORY, path: "agents/{{.name}}" },
    template: { destination: { name: "{{.name}}", namespace: "shop" } },
    syncPolicy: { applicationsSync: "create-only" },
  });
  const { pull } = await plan(
    {
      "argocd/root.yaml": app("root", { destination: { name: "in-cluster", namespace: "argocd" } }),
      "argocd/agents.yaml": agents,
      "root/hub.yaml": clusterSecret("hub", {}, { server: "https://kubernetes.default.svc" }),
      "agents/hub/a.yaml": configMap("a"),
      "agents/prod/a.yaml": configMap("a"),
    },
    { "agents/hub/a.yaml": configMap("a", { k: "1" }) },
  );
  expect(briefOf(pull.plan)).toEqual({
    root: "unaffected",
    "agent-prod": "unaffected",
    "agent-hub": ["update ConfigMap a"],
  });
});

test.each(["in-cluster", "prod"])(
  "a cluster-scoped object stays the same object when its CRD leaves Git, on %s",
  async (name) => {
    const destination = { name, namespace: "shop" };
    const widget = (size) => ({
      apiVersion: "example.test/v1",
      kind: "Widget",
      metadata: { name: "w" },
      spec: { size },
    });
    const { push } = await plan(
      {
        "argocd/crds.yaml": app("crds", { destination }),
        "argocd/shop.yaml": app("shop", { destination, ...PRUNING }),
        "crds/a.yaml": configMap("a"),
        "crds/widget.yaml": widgetCrd("integer").replace("Namespaced", "Cluster"),
        "shop/w.yaml": widget(3),
      },
      { "crds/widget.yaml": null, "shop/w.yaml": widget(4) },
    );
    expect(briefOf(push.plan).shop).toEqual(["update Widget w"]);
  },
);

test("a manifest that breaks while its application moves to Argo CD's own cluster fails", async () => {
  const on = (name) => app("shop", { destination: { name, namespace: "shop" } });
  const answers = await plan(
    {
      "argocd/root.yaml": app("root", { destination: { name: "in-cluster", namespace: "argocd" } }),
      "root/shop.yaml": on("prod"),
      "shop/a.yaml": configMap("a"),
      "shop/b.yaml": configMap("b"),
    },
    { "root/shop.yaml": on("in-cluster"), "shop/b.yaml": "foo: [" },
  );
  expect(verdictsOf(answers)).toEqual({ status: "failure", root: "planned", shop: "invalid-input" });
});

const WAIVER = { code: "privileged", object: "Deployment */web", reason: "It mounts disks." };
const STRICT = { failOn: "warning" };
const COUNTED = /^Findings: 1 warning\./;
const FAILED = /^Findings: 1 warning; the plan fails on privileged\./;

test.each([
  { what: "no rules", base: null, status: "success", says: COUNTED },
  { what: "a higher failOn", base: { failOn: "error" }, status: "success", says: COUNTED },
  { what: "failOn", base: STRICT, status: "failure", says: FAILED },
  {
    what: "a waiver",
    base: { ...STRICT, waivers: [WAIVER] },
    status: "success",
    says: /^Findings: 1 waived\./,
  },
  {
    what: "its own waiver",
    base: STRICT,
    head: { waivers: [WAIVER] },
    status: "failure",
    says: FAILED,
    note: "once it is merged",
  },
  {
    what: "its own failOn",
    base: null,
    head: STRICT,
    status: "success",
    says: COUNTED,
    note: "once it is merged",
  },
  {
    what: "a base that is no YAML",
    base: "failOn: [",
    head: STRICT,
    status: "success",
    says: COUNTED,
    note: "on the base",
  },
  {
    what: "a base with a typo",
    base: { ...STRICT, exlude: [] },
    head: STRICT,
    status: "failure",
    says: FAILED,
    note: "exlude",
  },
])("a finding under $what gives $status", async ({ base, head = base, status, says, note = "" }) => {
  const answers = await plan(
    { "argocd/shop.yaml": app("shop"), "shop/web.yaml": deployment(), "driftgate.yaml": base },
    {
      "shop/web.yaml": deployment({ container: { securityContext: { privileged: true } } }),
      "driftgate.yaml": head,
    },
  );
  expect(verdictsOf(answers)).toEqual({ status, shop: "planned" });
  for (const answer of [answers.pull, answers.push]) expect(answer.status.description).toMatch(says);
  expect(answers.pull.plan).toMatchObject({
    findings: [{ code: "privileged", file: "shop/web.yaml" }],
    unread: [],
  });
  expect(answers.push.plan.findings).toEqual(answers.pull.plan.findings);
  const [body] = answers.comments;
  expect(body).toContain("privileged");
  expect(body).toContain(note);
  expect(body.includes("the plan fails on")).toBe(status === "failure");
});

// `npm run simulate -- --agreement` plays more.
test("for a random fleet and change, the command, the pull request and the push make the same plan", async () => {
  const met = new Set();
  for (let seed = 0; seed < 100; seed++) {
    const { plan } = (await checkRandomAgreement(`${seed}`)).pull;
    for (const { code, lifecycle, resources } of plan.applications)
      for (const each of [
        code,
        lifecycle,
        ...resources.map(({ action, removal }) => removal?.fate ?? action),
      ])
        met.add(each);
  }
  expect([...met]).toEqual(
    expect.arrayContaining([
      ...["added", "removed", "create", "update", "pruned", "left", "moved"],
      ...["invalid-input", "invalid-object", "invalid-row", "name-taken", "needs-sync", "unknown-cluster"],
    ]),
  );
});
