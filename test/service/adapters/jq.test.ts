import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { createJq } from "../../../lib/adapters/jq/jq.ts";
import { bundle } from "../../../scripts/build.ts";
import { run, succeeded } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { holdTimer } from "../../support/timers.ts";

const jq = createJq();
const VALUE = {
  list: [{ name: "a" }, { name: "b", image: "é" }, { name: "c" }, { name: "d" }],
  empty: null,
  big: 9007199254740993n,
  password: "CANARY",
};
const select = async (...expressions) =>
  (await jq.selectPaths(expressions, [VALUE]))[0].map((path) => path.join("/"));

test.each([
  { name: "a field", expression: ".password", want: ["password"] },
  { name: "a selected item", expression: '.list[] | select(.image == "é")', want: ["list/1"] },
  { name: "only what exists", expression: ".list[].image, .no.such, .list[9]", want: ["list/1/image"] },
  { name: "a null exists", expression: ".empty, .empty.below", want: ["empty"] },
  { name: "an inherited name does not", expression: ".constructor", want: [] },
  { name: "a slice", expression: ".list[1:3]", want: ["list/1", "list/2"] },
  { name: "steps within a slice", expression: ".list[1:][1:][0].name", want: ["list/2/name"] },
  { name: "from the end", expression: ".list[-1], .list[:-3], .list[-9]", want: ["list/3", "list/0"] },
  { name: "an exact int64", expression: '.big | select(tostring == "9007199254740993")', want: ["big"] },
  { name: "an error undoes the rest", expression: ".list, .password[]", want: [] },
  { name: "what is no path", expression: ".list | length", want: [] },
  { name: "stopping with a value", expression: ".password | halt_error", want: [] },
  { name: "closing the brackets", expression: '.a)] catch 1, "x", try [(1', want: [] },
])("$name", async ({ expression, want }) => {
  expect(await select(expression)).toEqual(want);
});

test("expressions add up, each path once, and one that fails spoils no other", async () => {
  expect(await select(".big", ".password[]", ".big, .empty")).toEqual(["big", "empty"]);
});

test("many values, and a large one, keep their order", async () => {
  const values = Array.from({ length: 300 }, (_, i) =>
    i === 7 ? "text" : { [i]: "x".repeat(i === 9 ? 5e5 : 9) },
  );
  expect(await jq.selectPaths([".[]"], values)).toEqual(values.map((_, i) => (i === 7 ? [] : [[`${i}`]])));
});

test("long use does not wear it out", async () => {
  for (let i = 0; i < 50; i++) expect(await select(`.big${" ".repeat(8000)}`)).toEqual(["big"]);
});

test("an expression sees neither the environment nor files", async () => {
  const sees = (condition) => select(`.big | select(${condition})`);
  expect(await sees('$ENV.PATH == "/" and env._ == "jq"')).toEqual(["big"]);
  expect(await sees("env.AWS_ACCESS_KEY_ID")).toEqual([]);
  const folder = temporaryFolder();
  writeFileSync(join(folder, "module.jq"), "def f: 1;");
  expect(await sees(`"${folder}/module" | modulemeta`)).toEqual([]);
  await expect(select(`import "module" as m {search: "${folder}"}; .big`)).rejects.toThrow(
    "does not compile",
  );
});

test.each([
  { name: "bad syntax", expression: ".a[", says: /"\.a\[" does not compile: syntax error/ },
  { name: "an unknown function", expression: "nope", says: /does not compile: nope\/0 is not defined$/ },
  { name: "an endless loop", expression: "until(false; .)", says: /did not end within 1 s/ },
  { name: "endless printing", expression: "repeat(debug) | empty", says: /did not end|out of memory/ },
  { name: "a huge value", expression: "select(.password | until(false; . + .))", says: /memory|did not end/ },
  { name: "endless recursion", expression: "def f: [f]; f", says: /out of memory|did not end/ },
  { name: "a long expression", expression: ".a".repeat(5000), says: /longer than/ },
])("$name is refused, without values, and the next call works", async ({ expression, says }) => {
  const [error, next] = await Promise.all([select(expression).catch((thrown) => thrown), select(".big")]);
  expect(error).toMatchObject({ kind: "invalid-spec", message: expect.stringMatching(says) });
  expect(error.message).not.toContain("CANARY");
  expect(next).toEqual(["big"]);
});

test("an expression is compiled even without values", async () => {
  await expect(jq.selectPaths([".a["], [])).rejects.toThrow("does not compile");
});

test("the process goes on while an endless expression runs", async () => {
  await select(".big");
  const passLimit = holdTimer(1000);
  const endless = select("until(false; .)");
  // Only this thread can end it, after a turn of its event loop.
  await setImmediate();
  await passLimit();
  await expect(endless).rejects.toThrow("did not end within 1 s");
});

test("it works bundled, away from node_modules, prints nothing, and lets the process end", async () => {
  const folder = temporaryFolder();
  const entry = join(folder, "index.ts");
  writeFileSync(
    entry,
    `const jq = (await import(${JSON.stringify(resolve("lib/adapters/jq/jq.ts"))})).createJq();
    await jq.selectPaths(["select(until(false; . + .))"], ["text"]).catch(() => {});
    console.log(JSON.stringify(await jq.selectPaths([".a[1:] | debug"], [{ a: [1, 2] }])));`,
  );
  await bundle({ entryPoints: [entry], outdir: join(folder, "out") });
  const result = await run(process.execPath, [join(folder, "out/index.mjs")], { cwd: folder });
  expect([JSON.parse(succeeded(result)), result.stderr]).toEqual([[[["a", "1"]]], ""]);
});
