import fc from "fast-check";
import { expect, test } from "vitest";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { equal } from "../../../lib/base/json.ts";
import { compileLegacyTemplate } from "../../../lib/gotemplate/legacy.ts";
import { readFirstDocument } from "../../../lib/kube/yaml/documents.ts";
import { runs, textOf } from "../../support/fuzz.ts";
import { contextWith, render } from "./rendering.ts";

// Go's grammar and single calls are fuzzed in engine/template/limits.test.ts.

test("legacy tags that a row lacks stay as written, whatever surrounds them", () => {
  fc.assert(
    fc.property(textOf(["{{", "}}", "{", "}", " ", "\n", "a", "__proto__", "toString"]), (text) => {
      const result = attempt(() => compileLegacyTemplate(text)({}, contextWith()));
      if (result instanceof Failure) expect(result.message).toContain("is not closed");
      else expect(result).toBe(text);
    }),
    runs(5),
  );
});

const text = textOf([..."\"'`\\{}%:#-| \n\té😀", "yes", "1e3", "null", "__proto__", "constructor"], 5);

test.each(["b64enc | b64dec", "b32enc | b32dec", "toJson | fromJson", 'splitList "\\n" | join "\\n"'])(
  "any text survives %s",
  (pipeline) => {
    fc.assert(fc.property(text, (given) => render(`{{ .given | ${pipeline} }}`, { given }) === given));
  },
);

test("what quote writes, the lexer reads back", () => {
  fc.assert(
    fc.property(text, (given) => render(`{{ ${render("{{ quote .given }}", { given })} }}`) === given),
    runs(3),
  );
});

test.each(["toJson", "toYaml"])("what %s writes reads back as the same data", (name) => {
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null)),
      fc.array(tie("data"), { maxLength: 3 }),
      fc.array(fc.tuple(text, tie("data")), { maxLength: 3 }).map(Object.fromEntries),
    ),
  }));
  fc.assert(
    fc.property(data, (given) => {
      // The last entry keeps the trimming of the final line end away from the data.
      const value = { given, last: 0 };
      const written = render(`{{ ${name} . }}`, value);
      expect(equal(name === "toJson" ? JSON.parse(written) : readFirstDocument(written, name), value)).toBe(
        true,
      );
    }),
    runs(3),
  );
});
