import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { createLua } from "../../../lib/adapters/lua/lua.ts";
import { createHealthJudge } from "../../../lib/sync/health/judge.ts";
import { bundle } from "../../../scripts/build.ts";
import { run, succeeded } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { holdTimer } from "../../support/timers.ts";

const lua = createLua();
const NOW = Date.parse("2026-03-01T10:20:30Z");
const TEXT = 'a "quote", \\, é, 🙂 and\r\na line';
const object = { count: 3, half: 0.5, big: 2n ** 40n, list: ["a", null, "b"], none: null, text: TEXT };
const call = (script, useOpenLibs = true) => lua.run({ script, useOpenLibs, object, now: NOW });

describe("the language is Argo CD's", () => {
  test.each([
    ['obj.count .. "/" .. obj.count * 2 / 2 .. " " .. obj.half .. " " .. obj.big', "3/3 0.5 1099511627776"],
    ["table.getn(obj.list) .. table.concat({ unpack(obj.list) }) .. tostring(obj.none)", "2abnil"],
    ["obj.text", TEXT],
    [
      'string.format("%d %s %v %t %.1f %s 100%%", obj.count, "a", 2, true, 0.25, nil)',
      "3 a 2 true 0.2 nil 100%",
    ],
    [String.raw`("a.b"):gsub("\.", "x") .. [[\.]] .. '\\.'`, String.raw`xxx\.\.`],
    ["os.time()", `${NOW / 1000}`],
    [
      'require("os").date("!%Y-%m-%dT%H:%M:%SZ") .. os.date(" %H", 0) .. os.date("*t").min',
      "2026-03-01T10:20:30Z 0020",
    ],
    ['os.time({ year = "2024", month = "02", day = 29, hour = 1 })', `${Date.UTC(2024, 1, 29, 1) / 1000}`],
    ["os.time({ year = 2100, month = 15, day = 1 })", `${Date.UTC(2101, 2, 1, 12) / 1000}`],
    [
      '(function() local s = "" for i = 1, 3 do if i == 2 then goto continue end s = s .. i ::continue:: end return s end)()',
      "13",
    ],
  ])("%s", async (expression, message) => {
    expect(await call(`return { status = "Healthy", message = ${expression} }`)).toEqual({
      kind: "returned",
      status: "Healthy",
      message,
    });
  });
});

describe("a script is contained", () => {
  test.each([
    ..."io debug package load loadstring loadfile dofile coroutine collectgarbage".split(" "),
    ..."os.execute os.getenv os.exit os.remove string.dump".split(" "),
    'require("os").execute',
    'pcall(require, "io") or nil',
    '("").dump',
  ])("it has no %s", async (expression) => {
    expect(await call(`return { message = type(${expression}) }`)).toMatchObject({ message: "nil" });
  });

  test("it leaves nothing for the next", async () => {
    await call("left = 1; string.upper = nil");
    expect(await call("return { message = type(left):upper() }")).toMatchObject({ message: "NIL" });
  });

  test.each([
    ["while true do end", "instructions"],
    ["while true do pcall(function() while true do end end) end", "instructions"],
    ['pcall(function() while true do end end) return { status = "Healthy" }', "instructions"],
    ['local s = "a" while true do s = s .. s end', "memory"],
    ['pcall(string.rep, "a", 1e9) return { status = "Healthy" }', "memory"],
  ])("%s reaches its limit of %s, and the next script runs", async (script, limit) => {
    holdTimer(2000);
    expect(await call(script)).toEqual({ kind: "exhausted", limit });
    expect(await call('return { status = "Healthy" }')).toMatchObject({ status: "Healthy" });
  });

  test("one slow library call is ended by the clock", async () => {
    await call("return {}");
    const passLimit = holdTimer(2000);
    const slow = call('return ("a"):rep(200):find(("a*"):rep(20) .. "b")');
    await setImmediate();
    await passLimit();
    expect(await slow).toEqual({ kind: "exhausted", limit: "time" });
  });
});

describe("a check's verdict", () => {
  const SECRET = "password hunter2";
  const database = (metadata = {}) => ({
    apiVersion: "db.example.com/v1",
    kind: "Database",
    metadata: { name: "a", ...metadata },
    status: { ready: 2, conditions: [{ type: "Ready", status: "True", reason: "Created", message: SECRET }] },
  });
  const judgeWith = (checks, more = {}) =>
    createHealthJudge({
      application: "argocd/shop",
      checks: Object.entries(checks).map(([key, script]) => ({ key, script, useOpenLibs: false })),
      lua,
      now: () => NOW,
      ...more,
    });
  const says = (status, message = '""') => `return { status = "${status}", message = ${message} }`;
  const FAULT = "Unknown: the health check for */* in argocd-cm";

  test.each([
    [says("Healthy"), "Healthy"],
    [says("Suspended", 'obj.status.ready .. " of 3 are up"'), "Suspended: 2 of 3 are up"],
    [says("Degraded", "obj.status.conditions[1].message"), "Degraded: its health check says so (Created)"],
    [says("Degraded", '"failed: " .. obj.status.conditions[1].message'), "Degraded: failed: ..."],
    [says("Progressing", "obj.status.conditions[1].reason"), "Progressing: Created"],
    [says("Fine"), `${FAULT} returned a status that Argo CD does not have`],
    ["return {}", `${FAULT} returned no status`],
    ['return "Healthy"', `${FAULT} returned no status`],
    ["hs = {}", `${FAULT} returned no status`],
    ["\nif obj then", `${FAULT} does not compile: line 2: 'end' expected near <eof>`],
    ["return obj.spec.size", `${FAULT} failed: line 1: attempt to index field 'spec' (a nil value)`],
    ["error(obj.status.conditions[1].message)", `${FAULT} failed: line 1: ...`],
    ["local function f() return 1 + f() end f()", expect.stringContaining(FAULT)],
    [
      "return math.abs(1)",
      `${FAULT} failed: line 1: attempt to index global 'math' (a nil value); it may need useOpenLibs`,
    ],
    ["while true do end", `${FAULT} reached its limit of instructions`],
  ])("%s", async (script, want) => {
    holdTimer(2000);
    const { status, message } = await judgeWith({ "*/*": script }).of(database());
    expect([status, message].filter(Boolean).join(": ")).toEqual(want);
  });

  test("a kind's own check wins over wildcards, and any check over the built-in one", async () => {
    const wildcards = { "*/*": says("Missing"), "*.example.com/*": says("Suspended"), "[": says("Degraded") };
    const statusBy = async (checks, live = database()) => (await judgeWith(checks).of(live))?.status;
    expect(await statusBy({ ...wildcards, "db.example.com/Database": says("Degraded") })).toBe("Degraded");
    expect(await statusBy(wildcards)).toBe("Suspended");
    expect(await statusBy({ Database: says("Degraded") })).toBe("Healthy");
    const claim = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
    expect(await statusBy({ PersistentVolumeClaim: says("Healthy") }, claim)).toBe("Healthy");
    expect(await statusBy(wildcards, claim)).toBe("Progressing");
  });

  test("ignore-healthcheck keeps an object out of the status, and a wave still waits for it", async () => {
    const judge = judgeWith({ "*/*": says("Degraded") });
    const live = database({ annotations: { "argocd.argoproj.io/ignore-healthcheck": "true" } });
    expect([await judge.inStatus(live), (await judge.of(live)).status]).toEqual([undefined, "Degraded"]);
  });

  test("a hook whose check fails has failed", async () => {
    expect(await judgeWith({ "*/*": "error()" }).hookOutcome(database())).toBe("failed");
  });

  test("a child Application is judged by the status of its sync, and an application not by itself", async () => {
    const judge = judgeWith(
      { "argoproj.io/Application": "return obj.status.health" },
      {
        applicationNamed: async (id) =>
          id === "argocd/child" && { status: { health: { status: "Healthy" } } },
      },
    );
    const named = (name) => ({
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { namespace: "argocd", name },
    });
    const healths = await Promise.all(["child", "other", "shop"].map((name) => judge.of(named(name))));
    expect(healths.map((health) => health?.status)).toEqual(["Healthy", "Unknown", undefined]);
  });
});

test("it works bundled, away from node_modules, prints nothing, and lets the process end", async () => {
  const folder = temporaryFolder();
  const entry = join(folder, "index.ts");
  writeFileSync(
    entry,
    `const lua = (await import(${JSON.stringify(resolve("lib/adapters/lua/lua.ts"))})).createLua();
    console.log((await lua.run({ script: "print(obj.a) return { status = obj.a }", object: { a: "Healthy" }, now: 0 })).status);`,
  );
  await bundle({ entryPoints: [entry], outdir: join(folder, "out") });
  const result = await run(process.execPath, [join(folder, "out/index.mjs")], { cwd: folder });
  expect([succeeded(result).trim(), result.stderr]).toEqual(["Healthy", ""]);
});
