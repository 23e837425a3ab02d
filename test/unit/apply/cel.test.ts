import fc from "fast-check";
import { expect, test } from "vitest";
import { interpret } from "../../../lib/apply/cel/interpret.ts";
import { Meter } from "../../../lib/apply/cel/runtime/meter.ts";
import { Fault, Unknown } from "../../../lib/apply/cel/runtime/values.ts";
import { parse } from "../../../lib/apply/cel/syntax/parse.ts";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { gap, OTHER_KEYS, toValue } from "../../../lib/plan/checks/admission-policy/requests/gaps.ts";
import { FAULTY, SPEC, TRUE } from "../../support/admission-policies/expressions.ts";
import { expressionCases } from "../../support/admission-policies/random.ts";
import { runs, textOf } from "../../support/fuzz.ts";

function run(source, spec = SPEC) {
  const object = toValue({ spec: { mode: "safe", ...spec } });
  const resolve = (name) => (name === "object" ? object : undefined);
  return interpret(parse(source.replaceAll("$$", "object.spec")), { meter: new Meter(1_000_000), resolve });
}
const outcomeOf = (result) =>
  result instanceof Unknown ? "unknown" : result instanceof Fault ? "error" : result;

// test/cluster holds these two lists to a real API server.
test("the libraries give the server's results", () => {
  expect(
    TRUE.filter((source) => !/^(?:request|namespaceObject)/.test(source) && run(source) !== true),
  ).toEqual([]);
  expect(FAULTY.filter((source) => outcomeOf(run(source)) !== "error")).toEqual([]);
});

const PARTLY = {
  later: gap("a"),
  twin: gap("a", { id: "1" }),
  name: gap("a", { prefix: "web-" }),
  list: ["a", gap("a")],
  map: { a: "1", maybe: gap("a", { isDoubtful: true }) },
  open: { a: "1", [OTHER_KEYS]: gap("a") },
};

test.each([
  ["$$.later == 1 && false", false],
  ["$$.later == 1 || true", true],
  ["$$.later == 1 && true", "unknown"],
  ["$$.later == 1 || $$.missing", "unknown"],
  ["$$.later == $$.missing", "error"],
  ["!$$.later", "unknown"],
  ["$$.later ? true : true", "unknown"],
  ["has($$.later) && size($$.list) == 2 && 'a' in $$.list && $$.list != ['b', 'c']", true],
  ["has($$.later.inner)", "unknown"],
  ["'b' in $$.list", "unknown"],
  ["$$.list.all(x, x == 'b')", false],
  ["$$.list.join()", "unknown"],
  ["$$.twin == $$.twin", true],
  ["$$.twin.a == $$.twin.b", "unknown"],
  ["$$.name.startsWith('we') && !$$.name.startsWith('db') && $$.name != 'db' && $$.name != null", true],
  ["$$.name.startsWith('web-1')", "unknown"],
  ["$$.name.upperAscii() == 'WEB-1'", "unknown"],
  ["has($$.map.maybe)", "unknown"],
  ["$$.map.?maybe.orValue('') == ''", "unknown"],
  ["size($$.map) == 1", "unknown"],
  ["$$.map.all(k, k != 'b') && $$.map.filter(k, k == 'a') == ['a']", true],
  ["$$.map.all(k, k == 'a')", "unknown"],
  ["$$.open.exists(k, k == 'a')", true],
  ["$$.open.all(k, k == 'a')", "unknown"],
  ["$$.open == {'a': '1'}", "unknown"],
])("with unknowns, %s is %s", (source, want) => {
  expect(outcomeOf(run(source, PARTLY))).toBe(want);
});

test("hiding a field gives the same answer, or none", () => {
  const hidden = fc.tuple(fc.constantFrom("a", "b", "text", "list", "map"), fc.boolean());
  const holds = fc.property(expressionCases, hidden, ({ name: source, writes }, [field, isDoubtful]) => {
    for (const { spec } of writes.map(({ next }) => next)) {
      const partly = { ...spec, [field]: gap("a", { isDoubtful: isDoubtful || !(field in spec) }) };
      expect([outcomeOf(run(source, spec)), "unknown"]).toContain(outcomeOf(run(source, partly)));
    }
  });
  fc.assert(holds, runs(2));
});

test.each([
  ["text that doubles", `[$$.text]${".map(x, x + x)".repeat(60)}`],
  ["a replacement that squares", `[$$.text]${".map(x, x.replace('', x))".repeat(9)}`],
  ["a join that squares", `[$$.text]${".map(x, x.split('').join(x))".repeat(9)}`],
  ["a format of nested lists", `'%s'.format([$$.list]${".map(x, [x, x])".repeat(60)})`],
  ["a great range", "lists.range(1000000000000)"],
  ["a long chain", `${"1 + ".repeat(20_000)}1`],
])("%s is given up", (_, source) => {
  expect(run(source)).toMatchObject({ reason: expect.stringContaining("too costly") });
});

test("no text makes the parser or the interpreter throw", () => {
  const pieces =
    "$$ . .? [ ] ( ) { } , : ? ! - + == in && 1 1u 'a' b'a' '\\ null list map text x all( has( size( int( format( matches( type(".split(
      " ",
    );
  const holds = fc.property(textOf(pieces), (source) => {
    const result = attempt(() => run(source));
    expect(result instanceof Failure || result !== undefined).toBe(true);
  });
  fc.assert(holds, runs(10));
});
