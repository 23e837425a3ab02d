import fc from "fast-check";
import { expect, test } from "vitest";
import { withSchemaSummary } from "../../../../lib/plan/objects/crds/summarise.ts";
import { assessed } from "../../../support/checks.ts";
import { cactus, crdOf, crdWith, NARROWINGS, ruled, struct, TEXT, version } from "../../../support/crds.ts";

const CRD = "CustomResourceDefinition cacti.garden.test";

/** The CRD is in one application, and its objects in another. */
async function findingsOf(old, next, before = [], after = before) {
  const { brief, applications } = await assessed(
    { crds: [old], shop: before },
    { crds: [next], shop: after },
  );
  return { findings: brief("crd-breaking-change"), applications };
}

test.each(NARROWINGS)(
  "$name is an error only if it harms an object in Git",
  async ({ old, next, fits, harmed, harm }) => {
    const crds = [crdWith(old), crdWith(next)] as const;
    const { findings, applications } = await findingsOf(...crds, [
      cactus(fits, { name: "fine" }),
      cactus(harmed),
    ]);
    expect(findings).toEqual([`error ${CRD}: breaks Cactus shop/spike in shop/app.yaml, where ${harm}`]);
    expect((await findingsOf(...crds, [cactus(fits)])).findings.join()).not.toContain("error");
    expect((await findingsOf(...crds, [cactus(harmed)], [cactus(fits)])).findings.join()).not.toContain(
      "error",
    );
    expect(JSON.stringify(applications)).not.toContain("may refuse");
  },
);

test("what the finding says is not a note too, and what it does not say stays a warning", async () => {
  const [old, next] = [crdWith(struct({ a: TEXT, b: TEXT })), crdWith(struct({ b: TEXT }))];
  const { applications, brief } = await assessed(
    [old, cactus({ a: "x" })],
    [next, cactus({ a: "x", typo: 1 })],
  );
  expect(brief("crd-breaking-change")).toEqual([expect.stringMatching(/where spec.a is dropped$/)]);
  expect(JSON.stringify(applications).match(/spec\.\w+(?= is not in the schema)/g)).toContain("spec.typo");
  expect(JSON.stringify(applications)).not.toContain("spec.a is not in the schema");
});

test("many harmed objects give one finding", async () => {
  const objects = [..."abcdef"].map((name) => cactus({ a: "x" }, { name }));
  const { findings } = await findingsOf(crdWith(struct({ a: TEXT })), crdWith(struct({})), objects);
  expect(findings).toEqual([
    expect.stringMatching(/; it also breaks Cactus shop.b, Cactus shop.c, Cactus shop.d and 2 more$/),
  ]);
});

test("an object of a version that is no longer served is an error, unless it moves on in the same change", async () => {
  const spec = struct({ a: TEXT });
  const crds = [true, false].map((served) =>
    crdOf([version("v1", spec), version("v1beta1", spec, { served })]),
  );
  const beta = cactus({}, { apiVersion: "garden.test/v1beta1" });
  expect((await findingsOf(crds[0], crds[1], [beta])).findings).toEqual([
    `error ${CRD}: breaks Cactus shop/spike in shop/app.yaml, where its version v1beta1 is no longer served`,
  ]);
  expect((await findingsOf(crds[0], crds[1], [beta], [cactus({})])).findings).toEqual([
    `warning ${CRD}: has a breaking change: it no longer serves version v1beta1`,
  ]);
});

test.each([
  { name: "was invalid before", old: { ...TEXT, enum: ["x", "y"] }, next: { ...TEXT, enum: ["x"] } },
  {
    name: "meets a rule that cannot be evaluated",
    old: TEXT,
    next: ruled(TEXT, "self.isNewerThanThisRelease()"),
  },
  { name: "meets a transition rule", old: TEXT, next: ruled(TEXT, "self != oldSelf") },
])("an object that $name gives no error", async ({ old, next }) => {
  const { findings } = await findingsOf(crdWith(struct({ a: old })), crdWith(struct({ a: next })), [
    cactus({ a: "z" }),
  ]);
  expect(findings).toEqual([expect.stringMatching(/^warning/)]);
});

test("another pattern is not said to break for certain", async () => {
  const [old, next] = ["^http:", "^https?:"].map((pattern) => crdWith(struct({ a: { ...TEXT, pattern } })));
  expect((await findingsOf(old, next)).findings).toEqual([
    `warning ${CRD}: changes the pattern of spec.a, and so may refuse values that it accepted`,
  ]);
});

test("additions, and changes to status, give no finding", async () => {
  const crd = (spec, status) =>
    crdOf([version("v1", spec, { schema: { openAPIV3Schema: struct({ spec, status }) } })]);
  const old = crd(struct({ a: TEXT }), struct({ phase: TEXT }));
  const next = crd(struct({ a: TEXT, b: TEXT }), struct({}));
  expect((await findingsOf(old, next, [cactus({ a: "x" })])).findings).toEqual([]);
});

test("no shape of schema makes the summary throw, and equal schemas have no changes", () => {
  const keyword = fc.constantFrom(
    "type",
    "properties",
    "items",
    "additionalProperties",
    "required",
    "enum",
    "anyOf",
    "minimum",
    "multipleOf",
    "x-kubernetes-validations",
    "rule",
    "__proto__",
  );
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1, "object"),
      fc.array(tie("node"), { maxLength: 2 }),
      fc.dictionary(keyword, tie("node"), { maxKeys: 4 }),
    ),
  }));
  const resource = { changes: [{ steps: ["spec", "versions"] }] };
  const summary = (old, next) =>
    withSchemaSummary(resource, { manifest: crdWith(old) }, { manifest: crdWith(next) }).schema;
  fc.assert(
    fc.property(node, node, (old, next) => {
      expect(summary(old, next).versions).toEqual(["v1"]);
      expect(summary(old, old).changes).toEqual([]);
    }),
  );
});
