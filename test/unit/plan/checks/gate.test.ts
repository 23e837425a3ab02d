import { expect, test } from "vitest";
import { failingFindings, withRules } from "../../../../lib/plan/checks/gate.ts";
import { readConfigVersion, warnOfVersions } from "../../../../lib/plan/discovery/config-versions.ts";
import { createMask } from "../../../../lib/secrets/mask.ts";
import { DIGEST_KEY, memoryTree, secret } from "../../../support/fixtures.ts";

const LOSS = {
  code: "data-loss",
  severity: "error",
  object: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace: "shop", name: "data" },
  application: "argocd/shop",
  cluster: "prod-eu",
  message: "is deleted",
  remedy: "Keep it.",
};
const WAIVER = { code: "data-loss", object: "PersistentVolumeClaim shop/data" };

const judge = (findings, rules, mask = createMask(DIGEST_KEY)) =>
  withRules({ findings }, rules, { installation: "prod", mask });
const versionOf = (text) =>
  readConfigVersion(memoryTree(text === undefined ? {} : { "driftgate.yaml": text }));

test.each([
  { failOn: undefined, want: [] },
  { failOn: "error", want: ["error"] },
  { failOn: "warning", want: ["error", "warning"] },
  { failOn: "info", want: ["error", "warning", "info"] },
])("failOn $failOn fails on $want", ({ failOn, want }) => {
  const findings = ["error", "warning", "info"].map((severity) => ({ ...LOSS, severity }));
  expect(failingFindings(judge(findings, { failOn })).map(({ severity }) => severity)).toEqual(want);
});

test.each([
  [{}, true],
  [{ code: "privileged" }, false],
  [{ object: "PersistentVolumeClaim shop/dat" }, false],
  [{ object: "PersistentVolumeClaim data" }, false],
  [{ object: "PersistentVolumeClaim shop/{data,logs}" }, true],
  [{ object: "* shop/*" }, true],
  [{ object: "* other/*" }, false],
  [{ object: "*" }, true],
  [{ application: "shop" }, true],
  [{ application: "argocd/s*" }, true],
  [{ application: "argo*" }, false],
  [{ application: "team/shop" }, false],
  [{ cluster: "prod-*" }, true],
  [{ cluster: "prod" }, false],
  [{ installation: "prod" }, true],
  [{ installation: "staging" }, false],
])("a waiver with %j covers the finding: %s", (fields, isCovered) => {
  const plan = judge([LOSS], { failOn: "info", waivers: [{ ...WAIVER, ...fields }] });
  expect(plan.findings).toEqual([isCovered ? { ...LOSS, waived: {} } : LOSS]);
  expect(failingFindings(plan)).toHaveLength(isCovered ? 0 : 1);
});

test("a finding's own installation counts before the plan's", () => {
  const plan = judge([{ ...LOSS, installation: "staging" }], {
    waivers: [{ ...WAIVER, installation: "prod" }],
  });
  expect(plan.findings[0].waived).toBeUndefined();
});

test("a reason is shown, without a Secret's value", () => {
  const mask = createMask(DIGEST_KEY);
  mask.learn([secret("db", { stringData: { password: "k9Qx27vLm4Zp" } })]);
  const { reason } = judge([LOSS], { waivers: [{ ...WAIVER, reason: "restore with k9Qx27vLm4Zp" }] }, mask)
    .findings[0].waived;
  expect(reason).not.toContain("k9Qx27vLm4Zp");
  expect(judge([LOSS], { waivers: [{ ...WAIVER, reason: "moved" }] }).findings[0].waived).toEqual({
    reason: "moved",
  });
});

test.each([
  [{ code: "dataloss" }, "waivers[0].code: no finding has this code; the nearest is data-loss"],
  [{ code: "Priviledged" }, "the nearest is privileged"],
  [{ code: "cluster-admin" }, "the nearest is rbac-cluster-admin"],
  [{ code: undefined }, "waivers[0].code: expected a finding's code"],
  [{ object: undefined }, "waivers[0].object: expected an object as the plan prints it"],
  ...["shop/data", "data", "shop/*", "PersistentVolumeClaim/shop/data", "pvc shop/data", "Secret"].map(
    (object) => [{ object }, "waivers[0].object: expected an object as the plan prints it"],
  ),
  [{ object: "Secret shop/[" }, "waivers[0].object: expected a valid glob"],
  [{ cluster: "{a" }, "waivers[0].cluster: expected a valid glob"],
  [{ namespace: "shop" }, "namespace"],
])("a waiver with %j is a mistake", async (fields, says) => {
  const { fault } = await versionOf(JSON.stringify({ waivers: [{ ...WAIVER, ...fields }] }));
  expect(fault.message).toContain(says);
});

test("the valid rules of a faulty file still count, and nothing else of it", async () => {
  const waivers = [{ code: "of-a-later-release", object: "*" }, WAIVER];
  const { config } = await versionOf(JSON.stringify({ allow: ["a.example.test"], failOn: "error", waivers }));
  expect(config).toEqual({ failOn: "error", waivers: [WAIVER] });
});

test.each([
  { base: "failOn: error", head: "# the same\nfailOn: error\nwaivers: []", says: [] },
  { base: "failOn: error", head: undefined, says: [/failOn is read from the base/] },
  { base: undefined, head: `waivers: [${JSON.stringify(WAIVER)}]`, says: [/waivers .* once it is merged/] },
  { base: "failOn: [", head: "failOn: [", says: [/^on the base, driftgate.yaml/] },
  { base: "failOn: error", head: "failOn: fatal", says: [/^in this change, driftgate.yaml: failOn/] },
])("from $base to $head", async ({ base, head, says }) => {
  const tip = await versionOf(base);
  const warnings = warnOfVersions({ base: tip, tip, head: await versionOf(head) }, ["failOn", "waivers"]);
  expect(warnings.map(({ message }) => message)).toEqual(says.map((text) => expect.stringMatching(text)));
});
