import { expect, test } from "vitest";
import { toApplication } from "../../../../lib/argo/application/application.ts";
import { whyWindowsBlock, windowsOf } from "../../../../lib/argo/rules/windows.ts";
import { application } from "../../../support/fixtures.ts";
import { installationOf, project } from "../../../support/projects.ts";

const shop = toApplication(application("shop", { repoURL: "https://git.example.test/a", path: "a" }));
const window =
  (kind) =>
  (schedule, duration, more = {}) => ({ kind, schedule, duration, applications: ["*"], ...more });
const [allow, deny] = [window("allow"), window("deny")];
const under = (syncWindows) => installationOf([project("default", { syncWindows })]);
/** A time on Wednesday, 15 July 2026, in UTC. */
const at = (time) => Date.parse(`2026-07-15T${time}Z`);
const blocks = (windows, time, more = {}) =>
  whyWindowsBlock(shop, under(windows), { now: at(time), manual: false, ...more });

test.each([
  [[], "10:30", false],
  [[deny("0 10 * * *", "1h")], "10:30", true],
  [[deny("0 10 * * *", "1h")], "11:00", false],
  [[deny("0 22 * * tue", "13h")], "10:30", true],
  [[allow("0 10 * * *", "1h")], "10:30", false],
  [[allow("0 10 * * *", "1h"), allow("0 12 * * *", "1h")], "11:30", true],
  [[allow("0 10 * * *", "1h"), allow("0 12 * * *", "1h")], "12:30", false],
  [[allow("0 10 * * *", "1h"), deny("15 10 * * *", "30m")], "10:30", true],
  [[deny("0 12 * * *", "1h", { timeZone: "Europe/Berlin" })], "10:30", true],
  [[deny("0 16 * * *", "10m", { timeZone: "Asia/Kolkata" })], "10:35", true],
  [[deny("0 10 * * *", "1h", { timeZone: "Nowhere/Land" })], "10:30", true],
  [[deny("CRON_TZ=America/New_York 0 6 * * *", "1h")], "10:30", true],
  [[deny("5/25 10 ? * *", "1m")], "10:30:30", true],
  [[deny("0 10 1 * 3", "1h")], "10:30", true],
  [[deny("0 10 1 * */1", "1h")], "10:30", false],
  [[deny("0 0 31 2 *", "1h")], "10:30", true],
])("%j at %s", (windows, time, isBlocked) => {
  expect(!!blocks(windows, time)).toBe(isBlocked);
});

test("the reason names the project and the window", () => {
  expect(blocks([deny("0 12 * * *", "1h", { timeZone: "Europe/Berlin" })], "10:30")).toBe(
    'the project default is in a sync window: deny at "0 12 * * *" for 1h in Europe/Berlin',
  );
});

test("a sync by hand passes only if every blocking window lets it", () => {
  const [lenient, strict] = [deny("0 10 * * *", "1h", { manualSync: true }), deny("0 10 * * *", "2h")];
  expect(blocks([lenient], "10:30", { manual: true })).toBeUndefined();
  expect(blocks([lenient], "10:30")).toBeDefined();
  expect(blocks([lenient, strict], "10:30", { manual: true })).toBeDefined();
  expect(blocks([allow("0 8 * * *", "1h", { manualSync: true })], "10:30", { manual: true })).toBeUndefined();
});

test("syncOverrun lets a sync finish that began when it was allowed", () => {
  const overrun = [deny("0 10 * * *", "1h", { syncOverrun: true })];
  expect(blocks(overrun, "10:30", { startedAt: at("09:59") })).toBeUndefined();
  expect(blocks(overrun, "10:30", { startedAt: at("10:01") })).toBeDefined();
  expect(blocks([deny("0 10 * * *", "1h")], "10:30", { startedAt: at("09:59") })).toBeDefined();
});

test.each([
  [{}, false],
  [{ applications: ["sh*"] }, true],
  [{ applications: ["till"], namespaces: ["shop"] }, true],
  [{ applications: ["till"], namespaces: ["shop"], andOperator: true }, false],
  [{ clusters: ["in-*"], namespaces: ["shop"], andOperator: true }, true],
  [{ clusters: ["https://kubernetes.default.svc"] }, false],
])("a window for %j", (selection, applies) => {
  expect(!!blocks([deny("0 10 * * *", "1h", { applications: [], ...selection })], "10:30")).toBe(applies);
});

test.each([
  ["@daily", "1h"],
  ["0 0 10 * * *", "1h"],
  ["0 10 * * 7", "1h"],
  ["0 10 * * sat-sun", "1h"],
  ["0 10 *,9-2 * *", "1h"],
  ["0 10 L * *", "1h"],
  ["61 10 * * *", "1h"],
  ["*/0 10 * * *", "1h"],
  ["0 10 * * *", "1d"],
])("a window at '%s' for %s is invalid, and blocks every sync", (schedule, duration) => {
  const windows = [deny(schedule, duration, { manualSync: true })];
  expect(blocks(windows, "03:00", { manual: true })).toContain("has an invalid sync window");
  expect(windowsOf(shop, under(windows)).neverOpen).toBe(true);
});

test.each([
  [[deny("* * * * *", "24h")], true],
  [[deny("* * * * *", "1m")], true],
  [[deny("0 0 * * *", "24h", { timeZone: "Europe/Berlin" })], true],
  [[deny("0 0 * * *", "23h59m")], false],
  [[deny("0 0 * * 1-5", "24h"), deny("0 0 * * 6", "48h")], true],
  [[deny("0 0 1 * *", "744h")], true],
  [[deny("0 0 * 1-11 *", "24h")], false],
  [[allow("0 10 * * *", "1h"), deny("0 9 * * *", "3h")], true],
  [[allow("0 10 1 6 *", "1h")], false],
])("%j is never open: %s", (windows, neverOpen) => {
  expect(windowsOf(shop, under(windows))).toEqual({
    neverOpen,
    descriptions: windows.map(() => expect.any(String)),
  });
});
