import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fromFieldsV1, pathsOf, serverPath, toFieldsV1 } from "../../../lib/apply/merge/field-set.ts";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { parsePath, parsePointer, readPath, writePath } from "../../../lib/base/field-path.ts";
import { parseJson, stringifyJson } from "../../../lib/base/json.ts";
import { canonicalQuantity, quantityAmount } from "../../../lib/kube/quantity.ts";
import { runs, textOf } from "../../support/fuzz.ts";

describe("field paths", () => {
  test("any text is refused, or is a path at which a value can be written and read", () => {
    const text = textOf([
      ...".[]\"' -01a",
      "[0]",
      ".b",
      "[1023]",
      "[1024]",
      "[99999999999]",
      "__proto__",
      "length",
    ]);
    fc.assert(
      fc.property(text, (written) => {
        const path = attempt(() => parsePath(written));
        if (path instanceof Failure) return;
        expect(readPath(writePath(typeof path[0] === "number" ? [] : {}, path, "value"), path)).toBe("value");
      }),
      runs(10),
    );
  });

  test("steps survive a JSON pointer", () => {
    fc.assert(
      fc.property(fc.array(textOf([..."~/01a"], 4), { minLength: 1 }), (steps) => {
        const pointer = steps.map((step) => `/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
        expect(parsePointer(pointer)).toEqual(steps);
      }),
    );
  });
});

describe("FieldsV1", () => {
  const value = fc.oneof(
    fc.json({ maxDepth: 2 }),
    textOf([
      ...'{}[]":,\\ -1e',
      '"a"',
      "null",
      "1e999",
      "1e-7",
      "9223372036854775807",
      '{"__proto__":',
      '"\\ud800"',
    ]),
    fc.constant("[".repeat(2000) + "]".repeat(2000)),
  );
  const key = fc.oneof(
    fc.constantFrom(".", "f:a", "f:__proto__"),
    fc.tuple(fc.constantFrom("f:", "k:", "v:", "v:", "i:", ""), value).map((parts) => parts.join("")),
  );
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom({}, {}, {}, {}, null, []),
      fc.array(fc.tuple(key, tie("node")), { maxLength: 2 }).map(Object.fromEntries),
    ),
  }));

  test("any value is refused, or is a set that can be named and survives being written", () => {
    fc.assert(
      fc.property(node, (given) => {
        const set = fromFieldsV1(given);
        if (!set) return;
        for (const path of pathsOf(set)) expect(serverPath(path)).toMatch(/^[.[]/);
        expect(fromFieldsV1(parseJson(stringifyJson(toFieldsV1(set))))).toEqual(set);
      }),
      runs(5),
    );
  });
});

describe("quantities", () => {
  const precision = fc.constantFrom("milli", "nano");
  const suffix = fc.constantFrom(
    ...["", ..."numkMGTPE"],
    ...[..."KMGTPE"].map((unit) => `${unit}i`),
    "e3",
    "E-7",
    "e30",
    "e99",
  );
  const wellFormed = fc
    .tuple(fc.stringMatching(/^[-+]?\d{1,20}(\.\d{0,12})?$/), suffix)
    .map((parts) => parts.join(""));
  const any = fc.oneof(
    wellFormed,
    textOf([..."-+.0159eEimKk ", "1024", "9".repeat(39)], 6),
    fc.double(),
    fc.bigInt(),
  );

  test("any value is no quantity, or has one spelling with the same amount", () => {
    fc.assert(
      fc.property(any, precision, (given, unit) => {
        const [amount, spelling] = [quantityAmount(given, unit), canonicalQuantity(given, unit)];
        expect(spelling === undefined).toBe(amount === undefined);
        if (spelling === undefined) return;
        expect(quantityAmount(spelling, unit)).toBe(amount);
        expect(canonicalQuantity(spelling, unit)).toBe(spelling);
      }),
      runs(10),
    );
  });

  test("an amount is its digits times its suffix", () => {
    const factors = Object.entries({ m: 1n, "": 1000n, k: 10n ** 6n, e6: 10n ** 9n, Mi: 1000n << 20n });
    fc.assert(
      fc.property(fc.integer(), fc.constantFrom(...factors), (digits, [unit, factor]) => {
        expect(quantityAmount(`${digits}${unit}`)).toBe(BigInt(digits) * factor);
      }),
    );
  });
});
