import fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../../lib/base/failure.ts";
import { FUNCTIONS } from "../../../lib/gotemplate/functions/library.ts";
import { runs } from "../../support/fuzz.ts";
import { errorOf, render } from "./rendering.ts";

const SHARED =
  "{{$v := list 1}}{{range 60}}{{$v = list $v $v}}{{end}}{{$w := list 1}}{{range 60}}{{$w = list $w $w}}{{end}}";
const CYCLIC = '{{$v := dict}}{{$_ := set $v "a" $v}}{{$w := dict}}{{$_ := set $w "a" $w}}';
const LONG = '{{$s := repeat 100000 "a"}}';
const WALKS = [
  "$v",
  "toJson $v",
  "toYaml $v",
  "deepCopy $v",
  "deepEqual $v $w",
  'printf "%d" $v',
  "quote $v",
  "uniq (list $v $w)",
];

test.each([
  "{{range 9000000000000000000}}{{end}}",
  "{{range 2000}}{{range 2000}}{{end}}{{end}}",
  `{{range 5000}}${"text".repeat(300)}{{end}}`,
  '{{$s := "a"}}{{range 99}}{{$s = print $s $s}}{{end}}',
  "{{$l := list 1}}{{range 99}}{{$l = concat $l $l}}{{end}}",
  '{{define "t"}}{{if .}}{{template "t" (rest .)}}{{template "t" (rest .)}}{{end}}{{end}}{{template "t" (until 60)}}',
  '{{repeat 9000000000 "a"}}',
  "{{until 9000000000}}",
  "{{untilStep 0 -9000000000 -1}}",
  "{{seq 9000000000}}",
  '{{indent 9000000000 "a"}}',
  '{{repeat 100000 "\\n" | nindent 100000}}',
  '{{printf "%9999999d" 1}}',
  '{{printf "%.999999f" (list 1.0 1.0 1.0 1.0 1.0)}}',
  "{{randAlpha 9000000000}}",
  "{{randBytes 9000000000}}",
  `${LONG}{{replace "a" $s $s}}`,
  `${LONG}{{wrapWith 1 $s $s}}`,
  `${LONG}{{join $s (until 10000)}}`,
  `${LONG}{{regexReplaceAll ".+" $s (repeat 10000 "$0")}}`,
  `${LONG}{{regexMatch (repeat 1000 "a{1000}") $s}}`,
  `${LONG}{{regexFindAll "a*b|a" $s -1}}`,
  `${LONG}{{range 1000}}{{$_ := sha256sum $s}}{{end}}`,
  ...WALKS.map((walk) => `${SHARED}{{${walk}}}`),
])("runs out of budget: %s", (text) => {
  expect(() => render(text)).toThrow(/^1:\d+: .*ran out of their budget of (steps|bytes)$/);
});

test.each([...WALKS, "merge $v $w"])("a map that holds itself stops %s", (walk) => {
  expect(() => render(`${CYCLIC}{{${walk}}}`)).toThrow(/^1:\d+: .*a value contains itself/);
});

test.each([
  ["recursion", '{{define "t"}}{{template "t"}}{{end}}{{template "t"}}', "500 levels deep"],
  ["parentheses", `{{${"(".repeat(50_000)}}}`, "nesting exceeds 500"],
  ["controls", "{{if 1}}".repeat(50_000), "nesting exceeds 500"],
  ["else if", `{{if 0}}${"{{else if 0}}".repeat(50_000)}{{end}}`, "nesting exceeds 500"],
  ["JSON", '{{fromJson (print (repeat 50000 "[") (repeat 50000 "]"))}}', "nesting exceeds 250"],
  [
    "recursion within controls",
    `{{define "t"}}${"{{if 1}}".repeat(400)}{{template "t"}}${"{{end}}".repeat(400)}{{end}}{{template "t"}}`,
    "too deeply nested",
  ],
])("depth by %s is a located failure", (_name, text, message) => {
  expect(errorOf(() => render(text))).toMatchObject({
    kind: "invalid-input",
    message: expect.stringMatching(`^1:\\d+: .*${message}`),
  });
});

test("one value is limited whatever the budget", () => {
  const budget = { steps: Infinity, bytes: Infinity };
  expect(() => render('{{repeat 9000000 "a"}}', {}, { budget })).toThrow("8 MiB");
});

test("renderings that share a budget use it up together", () => {
  const budget = { steps: 1000, bytes: 25 };
  const once = () => render("{{.a}}-text", { a: "12345" }, { budget });
  expect([once(), once(), budget.bytes]).toEqual(["12345-text", "12345-text", 5]);
  expect(budget.steps).toBeLessThan(1000);
  expect(once).toThrow("budget of bytes");
});

const data = { s: "é a", n: 1e21, z: null, l: [1, "a", null], m: { a: { b: [] } } };

/** Every failure must be one that was meant: the catch-alls do not count. */
function givesResultOrLocatedFailure(text, missingKey = "default") {
  const error = errorOf(() => expect(render(text, data, { missingKey })).toBeTypeOf("string"));
  if (error === undefined) return;
  expect(error).toBeInstanceOf(Failure);
  expect(error.message).not.toMatch(/internal error|too deeply nested/);
  const [, line, column] = /^(\d+):(\d+): /.exec(error.message);
  expect(text.split("\n")[line - 1].length).toBeGreaterThanOrEqual(column - 1);
}

test("any text gives a result or a located failure", () => {
  const piece = fc.oneof(
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 2 }) },
    {
      weight: 9,
      arbitrary: fc.constantFrom(
        ...". .s .m .a .x $ $x := = , | ( ) \" ' ` \\ 1 0x e - i /* */ {{ }} nil print and".split(" "),
        " ",
        "\n",
      ),
    },
  );
  const keyword = fc.constantFrom(
    "",
    "",
    "- ",
    "if ",
    "range ",
    "with ",
    "else ",
    'template "t" ',
    'block "t" ',
  );
  const action = fc
    .tuple(keyword, fc.array(piece, { maxLength: 4 }))
    .map(([word, rest]) => `{{${word}${rest.join("")}}}`);
  const whole = fc.constantFrom(
    "{{end}}",
    "{{else}}",
    "{{break}}",
    "{{range $x := .l}}",
    "{{with .m}}",
    '{{define "t"}}',
  );
  const text = fc.array(fc.oneof(piece, action, whole), { maxLength: 6 }).map((parts) => parts.join(""));
  const missingKey = fc.constantFrom("default", "zero", "error");
  fc.assert(fc.property(text, missingKey, givesResultOrLocatedFailure), runs(25));
});

test("any call gives a result or a located failure", () => {
  const integer = fc.constantFrom("0", "1", "-1", "7", "9223372036854775807", "-9223372036854775808");
  const string = fc
    .oneof(fc.string(), fc.constantFrom("", "%[2]*d", "(", "1.2.3", "2006 MST", "1h", "Asia/Tokyo", "é😀"))
    .map((text) => JSON.stringify(text));
  const others = fc.constantFrom(
    ...Object.keys(data).map((key) => `.${key}`),
    ".x",
    ".",
    "nil",
    "true",
    "1i",
    '"\\xff"',
    "now",
    '(float64 "nan")',
  );
  const any = fc.oneof(integer, string, others);
  const byType = {
    string,
    int: integer,
    exactInt: integer,
    list: fc.constant(".l"),
    dict: fc.constantFrom(".m", ".x"),
  };
  const argument = (type) =>
    fc.oneof({ weight: 9, arbitrary: byType[type] ?? any }, { weight: 1, arbitrary: any });
  const call = fc
    .constantFrom(...Object.entries(FUNCTIONS))
    .chain(([name, { parameters, rest }]) =>
      fc
        .tuple(fc.tuple(...parameters.map(argument)), fc.array(argument(rest), { maxLength: rest ? 3 : 0 }))
        .map((args) => `{{${name} ${args.flat().join(" ")}}}`),
    );
  fc.assert(
    fc.property(call, (text) => givesResultOrLocatedFailure(text)),
    runs(50),
  );
});
