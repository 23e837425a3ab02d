// --fail-on, failOn and waivers. test/unit/plan/checks/gate.test.ts has what a waiver matches.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../../support/dev.ts";
import { configMap, deployment } from "../../support/fixtures.ts";
import { app, startPlanning } from "../../support/plan.ts";
import { run } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";

const BASE = { "apps/shop.yaml": app("shop"), "shop/web.yaml": deployment() };
const PRIVILEGED = deployment({ container: { securityContext: { privileged: true } } });
const RISKY = { "shop/web.yaml": PRIVILEGED };
const WAIVER = { code: "privileged", object: "Deployment shop/web", reason: "It mounts disks." };

const config = (content) => ({ "driftgate.yaml": JSON.stringify(content) });

test("a finding changes the exit code only from the severity that is asked for, and after the whole plan", async () => {
  const { plan, cli } = await startPlanning(BASE);
  const plain = await plan(RISKY);
  expect(plain).toMatchObject({
    code: 1,
    stderr: "",
    plan: { findings: [{ code: "privileged", severity: "warning" }] },
  });
  expect((await cli(["--fail-on", "error"])).code).toBe(1);
  const failed = await plan({}, "--fail-on", "warning");
  expect(failed).toMatchObject({ code: 2, plan: { ...plain.plan, failOn: "warning" } });
  expect(failed.stderr).toMatch(
    /1 finding of severity warning.*\n +warning privileged: Deployment shop\/web /,
  );
  expect(await cli(["--fail-on", "fatal"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("info, warning, error"),
  });
});

test("the base's failOn counts, whatever the change makes of it, and the flag replaces it", async () => {
  const { plan } = await startPlanning({ ...BASE, ...config({ failOn: "warning" }) });
  const removed = await plan({ ...RISKY, "driftgate.yaml": null });
  expect(removed.code).toBe(2);
  expect(removed.plan.notes).toEqual([expect.stringContaining("failOn is read from the base")]);
  expect((await plan({}, "--fail-on", "error")).code).toBe(1);
});

test.each([[[]], [["--into", "main"]]])(
  "with %j, the rules of the target's tip count, however early the change branched off",
  async (flags) => {
    const { plan, git, commit } = await startPlanning({ ...BASE, ...config({ waivers: [WAIVER] }) });
    await git("switch", "main");
    await commit(config({ failOn: "warning" }));
    await git("switch", "topic");
    expect(await plan(RISKY, ...flags)).toMatchObject({ code: 2, plan: { failOn: "warning", notes: [] } });
  },
);

test("a waived finding stays in the plan, and fails nothing", async () => {
  const { plan, cli } = await startPlanning({ ...BASE, ...config({ waivers: [WAIVER] }) });
  expect(await plan(RISKY, "--fail-on", "info")).toMatchObject({
    code: 1,
    plan: { findings: [{ waived: { reason: WAIVER.reason } }] },
  });
  expect((await cli([])).stdout).toContain(WAIVER.reason);
});

test("a change cannot waive itself, and its mistake in a waiver stops the plan", async () => {
  const { plan } = await startPlanning(BASE);
  const own = await plan({ ...RISKY, ...config({ waivers: [WAIVER] }) }, "--fail-on", "warning");
  expect([own.code, own.plan.notes]).toEqual([2, [expect.stringMatching(/waivers .* once it is merged/)]]);
  expect(await plan(config({ waivers: [{ ...WAIVER, code: "priviliged" }] }))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/driftgate.yaml: waivers\[0].code: .*the nearest is privileged/),
  });
});

test("a mistake in the base's file does not switch failOn off", async () => {
  const { plan } = await startPlanning({ ...BASE, ...config({ failOn: "warning", exlude: [] }) });
  const repaired = await plan({ ...RISKY, ...config({ failOn: "warning" }) });
  expect([repaired.code, repaired.plan.notes]).toEqual([2, [expect.stringMatching(/on the base.*exlude/)]]);
});

const INSTALLATIONS = { prod: { roots: ["apps"] }, test: { roots: ["other"] } };
const TWO = { ...BASE, "other/shop.yaml": app("shop") };

test("a waiver for one installation holds there alone, also when that is planned by itself", async () => {
  const waivers = [{ ...WAIVER, installation: "test" }];
  const { plan } = await startPlanning({
    ...TWO,
    ...config({ installations: INSTALLATIONS, failOn: "warning", waivers }),
  });
  const both = await plan(RISKY);
  expect(both.plan.findings.map(({ installation, waived }) => [installation, !!waived])).toEqual([
    ["prod", false],
    ["test", true],
  ]);
  expect((await plan({}, "--installation", "test")).code).toBe(1);
  expect((await plan({}, "--installation", "prod")).code).toBe(2);
});

test.each([
  { how: "leaving its root out", installations: { test: { roots: ["other"] } } },
  { how: "renaming its installation", installations: { test: { roots: ["apps"] } } },
])("a change cannot escape a finding by $how", async ({ installations }) => {
  const rules = { failOn: "warning", waivers: [{ ...WAIVER, installation: "test" }] };
  const { plan } = await startPlanning({
    ...BASE,
    "other/a.yaml": app("a"),
    "a/a.yaml": configMap("a"),
    ...config({ installations: INSTALLATIONS, ...rules }),
  });
  const { code, plan: shown } = await plan({ ...RISKY, ...config({ installations, ...rules }) });
  expect(code).toBe(2);
  expect(shown.findings.filter(({ waived }) => !waived)).toMatchObject([
    { code: "privileged", installation: "by the base's driftgate.yaml" },
  ]);
});

test("an edit of the roots that hides nothing repeats no finding", async () => {
  const { plan } = await startPlanning(BASE);
  const { plan: shown } = await plan({ ...RISKY, ...config({ roots: ["apps"] }) });
  expect([shown.findings.length, shown.notes]).toEqual([1, []]);
});

test("diff takes the flag too", async () => {
  const { commit, driftgate } = await startPlanning(BASE);
  await commit({ "new.yaml": PRIVILEGED });
  const diff = (...flags) => driftgate(["diff", "shop/web.yaml", "new.yaml", ...flags]);
  const { code, stdout } = await diff();
  expect(code).toBe(1);
  expect(await diff("--fail-on", "warning")).toEqual({
    code: 2,
    stdout,
    stderr: expect.stringContaining("privileged: Deployment"),
  });
});

test("a reader that stops early does not hide the failure", async () => {
  const { commit, folder } = await startPlanning(BASE);
  await commit(RISKY);
  const script = '"$0" "$1" plan --fail-on warning | true; exit "${PIPESTATUS[0]}"';
  expect((await run("bash", ["-c", script, process.execPath, CLI], { cwd: folder })).code).toBe(2);
});

test("--out writes what -o prints, also when a finding fails the plan", async () => {
  const { commit, cli } = await startPlanning({ ...BASE, ...config({ failOn: "warning" }) });
  await commit(RISKY);
  const folder = join(temporaryFolder(), "new");
  const formats = ["text", "json", "markdown", "html"];
  expect((await cli(formats.flatMap((format) => ["--out", `${format}=${join(folder, format)}`]))).code).toBe(
    2,
  );
  for (const format of formats)
    expect(readFileSync(join(folder, format), "utf8")).toBe((await cli(["-o", format])).stdout);
  expect(await cli(["--out", "pdf=a.pdf"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("FORMAT=FILE"),
  });
  expect((await cli(["--out", `json=${folder}`])).stderr).toContain("cannot be written (EISDIR)");
});
