import { describe, expect, test } from "vitest";
import { digest } from "../../../lib/base/digest.ts";
import { declareFields } from "../../../lib/guard/claims/declare.ts";
import { declaredAt } from "../../../lib/guard/observation.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { ownershipFindings } from "../../../lib/plan/ownership/findings.ts";
import { ownershipFromLive, ownershipFromReviews } from "../../../lib/plan/ownership/live.ts";
import { DIGEST_KEY } from "../../support/fixtures.ts";
import { CONTAINER, edit, object, updateOf, workload } from "../../support/plan-ownership.ts";

const kindOf = createCatalog([]);
const entry = (manager, fieldsV1, more = {}) => ({
  manager,
  operation: "Apply",
  apiVersion: "v1",
  fieldsV1,
  ...more,
});
const keys = (manager, ...names) =>
  entry(manager, { "f:data": Object.fromEntries(names.map((name) => [`f:${name}`, {}])) });
const configMap = (data) => object("ConfigMap", "app", { data });
const find = (old, next, changes, { resource, ...facts } = {}) =>
  ownershipFindings(
    { ...updateOf(old, changes), ...resource },
    { old, next, siblings: [], method: "server-side", ...facts },
  );

describe("an object's existence", () => {
  const old = configMap({ a: "1" });
  const [present, absent] = [
    { managers: [keys("helm", "a")], differing: [] },
    { managers: [], differing: [], absent: true },
  ];
  test.each([
    {
      resource: { action: "create" },
      seen: present,
      warnings: ["it exists already, managed by helm, so the sync takes it over"],
    },
    { resource: { action: "create", movedFrom: "other" }, seen: present },
    { resource: { action: "create", hook: ["PreSync"] }, seen: present },
    { resource: { action: "create" }, seen: absent, isNew: true },
    { resource: { action: "create" }, seen: absent, drift: [{ object: "ConfigMap default/app" }] },
    { resource: { action: "delete" }, seen: absent, warnings: ["it is gone from the cluster already"] },
    { resource: { action: "delete" }, seen: present },
    { resource: { action: "same" }, seen: absent, drift: [{ object: "ConfigMap default/app" }] },
  ])("$resource, absent: $seen.absent", ({ resource, seen, isNew, warnings = [], drift = [] }) => {
    expect(find(old, old, [], { resource, seen, ...(isNew && { old: undefined }) })).toEqual({
      warnings,
      drift,
    });
  });
});

describe("other managers", () => {
  const old = configMap({ a: "1", b: "2" });
  const managers = [keys("flux", "a", "b"), keys("helm", "b", "c")];
  const warningsOf = (data, changes, differing = []) =>
    find(old, configMap(data), changes, { seen: { managers, differing } }).warnings;

  test("the owner of most is taken for the applier", () => {
    const changes = [edit("change", "data", "a"), edit("change", "data", "b")];
    expect(warningsOf({ a: "3", b: "3" }, changes)).toEqual(["data.b is taken from helm"]);
  });

  test("a value that the cluster has already is shared", () => {
    expect(
      warningsOf({ b: "3" }, [edit("change", "data", "b")], [{ path: ["data", "b"], live: '"3"' }]),
    ).toEqual([]);
  });

  test("a new field's live value is not known", () => {
    expect(warningsOf({ c: "3" }, [edit("add", "data", "c")])).toEqual([
      "data.c is taken from helm, unless the cluster has this value already",
    ]);
  });

  test("of a dropped map, only what Git had is said to stay", () => {
    expect(warningsOf(undefined, [edit("remove", "data")])).toEqual([
      "data.b leaves Git but stays in the cluster, owned by helm",
    ]);
  });
});

describe("an autoscaler, from Git alone", () => {
  const hpa = (name) =>
    object("HorizontalPodAutoscaler", "auto", {
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name } },
    });
  const old = workload("web", { replicas: 2 });
  const changes = [edit("change", ...CONTAINER, "image")];
  test.each([
    {
      name: "may be fought",
      next: old,
      changes,
      target: "web",
      want: [/may reset spec.replicas to 2.*auto/],
    },
    { name: "may lose its replicas", next: workload("web"), changes, target: "web", want: [/may fall to 1/] },
    { name: "is no news for an unchanged workload", next: old, changes: [], target: "web", want: [] },
    { name: "of another workload is no concern", next: old, changes, target: "api", want: [] },
  ])("$name", ({ next, changes, target, want }) => {
    expect(find(old, next, changes, { siblings: [hpa(target)] }).warnings).toEqual(
      want.map((text) => expect.stringMatching(text)),
    );
  });
});

test("reviews give drift that still stands, and the autoscaler's count", () => {
  const old = workload("web", { replicas: 2 });
  const claim = { schema: "built-in", declared: declareFields(old, kindOf(old).schema) };
  const image = ["f:spec", "f:template", "f:spec", "f:containers", 'k:{"name":"web"}', "f:image"];
  const autoscaler = "system:serviceaccount:kube-system:horizontal-pod-autoscaler";
  const differences = [
    { path: ["f:spec", "f:replicas"], value: 6, cause: "trusted", by: autoscaler },
    { path: image, git: digest(declaredAt(claim, image)), cause: "warned", by: "alice" },
    { path: ["f:spec", "f:paused"], value: true, cause: "warned" },
  ];
  expect(find(old, old, [], { seen: ownershipFromReviews({ managers: [], differences }, claim) })).toEqual({
    warnings: [expect.stringContaining("from 6 to 2")],
    drift: [
      {
        object: "Deployment default/web",
        path: 'spec.template.spec.containers[name="web"].image',
        git: '"web:1"',
        by: "alice",
      },
    ],
  });
  expect(
    ownershipFromReviews({ managers: [], differences: [], deleted: { cause: "warned" } }, claim).absent,
  ).toBe(true);
});

test("a number that a review has shown is hidden under a credential's name", () => {
  const old = configMap({ pin: 1, size: 1 });
  const claim = { schema: "built-in", declared: declareFields(old, kindOf(old).schema) };
  const differences = ["pin", "size"].map((key) => ({ path: ["f:data", `f:${key}`], value: 7319 }));
  const { differing } = ownershipFromReviews({ managers: [], differences }, claim);
  expect(differing.map(({ live }) => live)).toEqual([undefined, "7319"]);
});

test("ignored, unstable and ignored managers' fields are no drift", () => {
  const old = configMap({ a: "1", b: "1", c: "1", d: "1" });
  const live = {
    ...configMap({ a: "2", b: "2", c: "2" }),
    metadata: { managedFields: [keys("operator", "c")] },
  };
  const context = { digestKey: DIGEST_KEY, ignored: [["data", "a"]], ignoredManagers: ["operator"] };
  const seen = ownershipFromLive(live, { manifest: old, unstable: [["data", "b"]] }, kindOf(old), context);
  expect(find(old, old, [], { seen }).drift).toEqual([
    { object: "ConfigMap default/app", path: "data.d", git: '"1"', live: "absent" },
  ]);
});

test("a long value that has drifted is kept whole, unless it holds a credential", () => {
  const text = (port, login = "") => `${"a = b\n".repeat(100)}port = ${port}\n${login}`;
  const data = (port) => ({ a: text(port), b: text(port, "url = postgres://app:CANARY8f3k2@db/shop\n") });
  const old = configMap(data(80));
  const context = { digestKey: DIGEST_KEY, ignored: [] };
  const seen = ownershipFromLive(configMap(data(81)), { manifest: old }, kindOf(old), context);
  const { drift } = find(old, old, [], { seen });
  expect(drift[0]).toMatchObject({ git: JSON.stringify(text(80)), live: JSON.stringify(text(81)) });
  expect(drift).toHaveLength(2);
  expect(JSON.stringify(drift)).not.toContain("CANARY");
});
