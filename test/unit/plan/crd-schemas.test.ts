import { describe, expect, test } from "vitest";
import { diffManifests } from "../../../lib/plan/manifests/diff.ts";
import { resourcesText } from "../../../lib/views/plan/text.ts";
import {
  COUNT,
  crdOf,
  crdWith,
  listOf,
  PRESERVING,
  ruled,
  struct,
  TEXT,
  version,
} from "../../support/crds.ts";
import { secret } from "../../support/fixtures.ts";

async function diff(old, next) {
  const side = (manifests) => manifests.map((manifest) => ({ manifest, file: "a.yaml", line: 1 }));
  const { resources } = await diffManifests(side(old), side(next), { crds: [], warn() {} });
  const text = resourcesText(resources, { colour: false });
  const lines = text.split("\n").filter((line) => line.startsWith("    "));
  return { resources, text, lines: lines.map((line) => line.trim()) };
}
const linesOf = async (old, next) => (await diff([crdWith(old)], [crdWith(next)])).lines;
const ofField = (old, next) => linesOf(struct({ a: old }), struct({ a: next }));
const INT_OR_STRING = { "x-kubernetes-int-or-string": true, anyOf: [COUNT, TEXT] };
const keyed = (...keys) =>
  listOf(struct({ k: TEXT, l: TEXT }), {
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": keys,
  });

describe("a field", () => {
  test.each([
    [struct({ b: struct({ c: TEXT }) }, { required: ["b"] }), struct({}), "removes spec.a.b"],
    [struct({ b: TEXT }), listOf(TEXT), 'changes the type of spec.a: "object" -> "array"'],
    [listOf(TEXT), listOf(COUNT), 'changes the type of spec.a[]: "string" -> "integer"'],
    [INT_OR_STRING, TEXT, 'changes the type of spec.a: "int-or-string" -> "string"'],
    [struct({ b: TEXT }), struct({ b: TEXT }, { required: ["b"] }), "requires spec.a.b"],
    [
      { ...TEXT, enum: ["x", "y"] },
      { ...TEXT, enum: ["z", "x"] },
      'narrows the enum of spec.a: without "y"; with "z"',
    ],
    [TEXT, { ...TEXT, enum: ["x"] }, 'sets the enum of spec.a: ["x"]'],
    [COUNT, { ...COUNT, minimum: 0 }, "sets the minimum of spec.a: 0"],
    [{ ...TEXT, maxLength: 9 }, { ...TEXT, maxLength: 8 }, "changes the maxLength of spec.a: 9 -> 8"],
    [TEXT, { ...TEXT, pattern: "a" }, 'sets the pattern of spec.a: "a"'],
    [TEXT, { ...TEXT, format: "uri" }, 'sets the format of spec.a: "uri"'],
    [COUNT, ruled(COUNT, "self > 1"), 'sets a rule of spec.a: "self > 1"'],
    [struct({}, PRESERVING), struct({}), "prunes the unknown fields of spec.a"],
    [listOf(struct({ k: TEXT, l: TEXT })), keyed("k"), 'sets the list-type of spec.a: "map"'],
    [keyed("k"), keyed("k", "l"), 'changes the list-map-keys of spec.a: ["k"] -> ["k","l"]'],
    [{ type: "object", additionalProperties: TEXT }, { type: "object" }, "removes spec.a.*"],
  ])("%# breaks", async (old, next, said) => {
    expect(await ofField(old, next)).toEqual([`! breaking: ${said}`]);
  });

  test.each([
    [struct({}), struct({ b: struct({ c: TEXT }, { required: ["c"] }) }), "+ adds spec.a.b"],
    [struct({}, PRESERVING), struct({ b: TEXT }, PRESERVING), "+ adds a schema for spec.a.b"],
    [struct({ b: TEXT }, PRESERVING), struct({}, PRESERVING), "removes spec.a.b"],
    [COUNT, INT_OR_STRING, 'changes the type of spec.a: "integer" -> "int-or-string"'],
    [{ ...TEXT, enum: ["x"] }, { ...TEXT, enum: ["x", "y"] }, 'widens the enum of spec.a: with "y"'],
    [{ ...COUNT, maximum: 8 }, { ...COUNT, maximum: 9 }, "changes the maximum of spec.a: 8 -> 9"],
    [{ ...TEXT, pattern: "a" }, TEXT, 'drops the pattern of spec.a: "a"'],
    [COUNT, { ...COUNT, format: "int64" }, 'sets the format of spec.a: "int64"'],
    [
      { type: "boolean", default: true },
      { type: "boolean", default: false },
      "changes the default of spec.a: true -> false",
    ],
    [
      struct({ b: { ...TEXT, default: "x" } }),
      struct({ b: { ...TEXT, default: "x" } }, { required: ["b"] }),
      "requires spec.a.b",
    ],
    [struct({ b: TEXT }, { required: ["b"] }), struct({ b: TEXT }), "no longer requires spec.a.b"],
    [struct({}), struct({ description: TEXT }), "+ adds spec.a.description"],
    [
      struct({ b: TEXT }),
      struct({ b: { ...TEXT, description: "B" } }, { description: "A" }),
      "changes 2 descriptions",
    ],
    [
      listOf(TEXT),
      listOf(TEXT, { "x-kubernetes-list-type": "atomic" }),
      'spells out the default x-kubernetes-list-type: "atomic" in 1 place',
    ],
    [
      struct({ b: { ...TEXT, minLength: 0 }, c: { ...TEXT, minLength: 0 }, d: TEXT }),
      struct({ b: TEXT, c: TEXT, d: { ...TEXT, nullable: false } }),
      "leaves out the default minLength: 0 in 2 places; spells out the default nullable: false in 1 place",
    ],
    [{ ...TEXT, nullable: true }, TEXT, "no longer keeps a null in spec.a"],
    [TEXT, { ...TEXT, nullable: true }, "keeps a null in spec.a"],
    [
      { ...COUNT, minimum: 1, exclusiveMinimum: true },
      { ...COUNT, minimum: 1 },
      "turns off exclusiveMinimum for spec.a",
    ],
    [
      { ...COUNT, "x-kubernetes-validations": [{ rule: "self > 1", message: "a" }] },
      { ...COUNT, "x-kubernetes-validations": [{ rule: "self > 1", message: "b" }] },
      "changes the message of 1 rule",
    ],
    [
      { ...TEXT, enum: ["x", "y"] },
      { ...TEXT, enum: ["y", "x"] },
      "rewrites enum with the same meaning in 1 place",
    ],
  ])("%# does not break", async (old, next, said) => {
    expect(await ofField(old, next)).toEqual([said]);
  });

  test("that only spells out a default is counted beside other changes", async () => {
    const atomic = listOf(TEXT, { "x-kubernetes-list-type": "atomic" });
    expect(await linesOf(struct({ a: listOf(TEXT) }), struct({ a: atomic, b: TEXT }))).toEqual([
      "+ adds spec.b",
      expect.stringContaining("x-kubernetes-list-type"),
    ]);
  });

  test("with another pattern may break", async () => {
    expect(await ofField({ ...TEXT, pattern: "a" }, { ...TEXT, pattern: "b" })).toEqual([
      '! may break: changes the pattern of spec.a: "a" -> "b"',
    ]);
  });

  test("that is required and loses its default breaks", async () => {
    const requiring = (b) => struct({ b }, { required: ["b"] });
    expect(await ofField(requiring({ ...TEXT, default: "x" }), requiring(TEXT))).toContain(
      "! breaking: requires spec.a.b",
    );
  });
});

test("a change to a repeated sub-schema is said once, with where", async () => {
  const everywhere = (helm) =>
    struct({
      source: struct({ helm }),
      ...Object.fromEntries(
        [...Array(30).keys()].map((i) => [`g${i}`, listOf(struct({ source: struct({ helm }) }))]),
      ),
    });
  expect(await linesOf(everywhere(struct({ old: TEXT })), everywhere(struct({ b: TEXT, c: TEXT })))).toEqual([
    "! breaking: removes spec.source.helm.old (also in 30 more places)",
    "+ adds spec.source.helm.{b, c} (also in 30 more places)",
  ]);
});

describe("versions", () => {
  const spec = struct({ a: TEXT });
  const [v1, beta] = [version("v1", spec), version("v1beta1", spec)];
  const unserved = { ...beta, served: false };
  test.each([
    { old: [v1], next: [beta, v1], want: ["+ adds version v1beta1"] },
    { old: [beta, v1], next: [v1], want: ["! breaking: removes version v1beta1"] },
    { old: [v1, unserved], next: [v1], want: ["removes version v1beta1"] },
    { old: [v1, beta], next: [v1, unserved], want: ["! breaking: no longer serves version v1beta1"] },
    { old: [v1, unserved], next: [v1, beta], want: ["+ now serves version v1beta1"] },
    {
      old: [v1, beta],
      next: [v1, version("v1beta1", struct({}))],
      want: ["! breaking: removes spec.a in v1beta1"],
    },
    {
      old: [v1, beta],
      next: [version("v1", struct({})), version("v1beta1", struct({}))],
      want: ["! breaking: removes spec.a"],
    },
    {
      old: [v1, beta],
      next: [v1, { ...beta, deprecated: true }],
      want: [expect.stringMatching(/^\+ spec.versions.*deprecated: true$/)],
    },
  ])("$want", async ({ old, next, want }) => {
    expect((await diff([crdOf(old)], [crdOf(next)])).lines).toEqual(want);
  });

  test("one that takes the place of another is a removal and an addition", async () => {
    const { lines, text } = await diff(
      [crdOf([v1, beta])],
      [crdOf([v1, version("v2", struct({ b: TEXT }))])],
    );
    expect(lines.slice(0, 2)).toEqual(["! breaking: removes version v1beta1", "+ adds version v2"]);
    expect(text).not.toContain("openAPIV3Schema");
  });

  test("that are reordered show no schema", async () => {
    const { text } = await diff([crdOf([v1, beta])], [crdOf([beta, v1])]);
    expect(text).not.toMatch(/openAPIV3Schema|breaking/);
  });

  test("the server's refusal to drop the stored one is shown, without its schema", async () => {
    const { text } = await diff([crdOf([v1, beta])], [crdOf([{ ...beta, storage: true }])]);
    expect(text).toContain("a version that objects are stored in cannot be dropped");
    expect(text).toContain("breaking: removes version v1");
    expect(text).not.toContain("openAPIV3Schema");
  });
});

test("the raw changes stay in the JSON, and those outside the schema are shown as they are", async () => {
  const next = crdWith(struct({ a: TEXT }));
  next.spec.names.shortNames = ["cac"];
  const { resources, lines } = await diff([crdWith(struct({}))], [next]);
  expect(lines).toEqual(["+ adds spec.a", '+ spec.names.shortNames: ["cac"]']);
  expect(resources[0].changes.map(({ path }) => path).join()).toContain(
    "openAPIV3Schema.properties.spec.properties",
  );
  expect(resources[0].schema.changes).toEqual([{ type: "add-field", version: "v1", steps: ["spec", "a"] }]);
});

test("a new or deleted CRD takes two lines", async () => {
  const crd = crdWith(struct({ a: TEXT }));
  expect((await diff([], [crd])).lines).toEqual(["+ defines the namespaced kind Cactus in v1"]);
  expect((await diff([crd], [])).lines).toEqual([
    "! data at risk: every object of this kind is deleted with it",
  ]);
});

test("a Secret's value in a schema is not shown", async () => {
  const password = 'CANARY"kq83hd02md';
  const held = secret("db", { stringData: { password } });
  const next = struct({ a: { ...TEXT, default: password }, b: { ...TEXT, enum: ["x", password] } });
  const { resources, text } = await diff(
    [held, crdWith(struct({ a: TEXT, b: TEXT }))],
    [held, crdWith(next)],
  );
  expect(text).toContain("the default of spec.a: (secret)");
  expect(JSON.stringify(resources) + text).not.toContain("CANARY");
});
