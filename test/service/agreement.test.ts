import { expect, test } from "vitest";
import { getHistory, getRevisionPlan } from "../../lib/service/queries/applications.ts";
import { checkAgreement, checkRandomAgreement } from "../simulation/agreement/property.ts";
import {
  CLUSTER_SECRETS,
  CREDENTIALS,
  SECRET_INPUT,
  TWENTY_OBJECTS,
  widgetCrd,
} from "../simulation/agreement/random-fleet.ts";
import { planWithCommand } from "../simulation/agreement/three-plans.ts";
import { NO_FAULTS } from "../simulation/faults.ts";
import { createRandom } from "../simulation/random.ts";
import { REPOSITORY } from "../simulation/repository.ts";
import { application, configMap } from "../support/fixtures.ts";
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

test("the command does not say that nothing changes, if the application of an invalid row may read the change", async () => {
  const files = {
    "argocd/teams.yaml": JSON.stringify(teams),
    "teams/far.json": JSON.stringify({ name: "far", cluster: "unknown" }),
    "shop/a.yaml": JSON.stringify(configMap("a")),
  };
  const codesAfter = async (path) => {
    const head = { ...files, [path]: JSON.stringify(configMap("b")) };
    const { applications, summary } = await planWithCommand({ base: files, head, clusters: CLUSTER_SECRETS });
    return [applications.map(({ code }) => code), summary.failed];
  };
  expect(await codesAfter("shop/a.yaml")).toEqual([["unknown-applications"], 1]);
  expect(await codesAfter("README.md")).toEqual([["invalid-row"], 0]);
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
