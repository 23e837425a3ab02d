export const TEXT = { type: "string" };
export const COUNT = { type: "integer" };
export const PRESERVING = { "x-kubernetes-preserve-unknown-fields": true };

export const struct = (properties, more = {}) => ({ type: "object", properties, ...more });
export const listOf = (items, more = {}) => ({ type: "array", items, ...more });
export const ruled = (schema, ...rules) => ({
  ...schema,
  "x-kubernetes-validations": rules.map((rule) => ({ rule })),
});

export const version = (name, spec, more = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: struct({ spec }) },
  ...more,
});

export const crdOf = (versions, plural = "cacti", kind = "Cactus") => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.garden.test` },
  spec: { group: "garden.test", scope: "Namespaced", names: { kind, plural }, versions },
});

/** A CRD with one version, whose `spec` has this schema. */
export const crdWith = (spec) => crdOf([version("v1", spec)]);

export const cactus = (spec, { name = "spike", apiVersion = "garden.test/v1" } = {}) => ({
  apiVersion,
  kind: "Cactus",
  metadata: { name, namespace: "shop" },
  spec,
});

const field = (name, old, next, fits, harmed, harm) => ({
  name,
  old: struct({ a: old, b: TEXT }),
  next: struct({ ...(next && { a: next }), b: TEXT }),
  fits: fits === undefined ? { b: "x" } : { a: fits },
  harmed: { a: harmed },
  harm,
});

/** Changes to the schema of `spec`, each with a `spec` that still `fits` and one that is `harmed`. */
export const NARROWINGS = [
  field("a removed field", TEXT, undefined, undefined, "x", "spec.a is dropped"),
  field(
    "a field removed from items",
    listOf(struct({ c: TEXT, d: TEXT })),
    listOf(struct({ d: TEXT })),
    [{ d: "x" }],
    [{}, { c: "x" }],
    "spec.a[1].c is dropped",
  ),
  field(
    "unknown fields that are pruned",
    struct({ c: TEXT }, PRESERVING),
    struct({ c: TEXT }),
    { c: "x" },
    { d: 1 },
    "spec.a.d is dropped",
  ),
  field(
    "a map that becomes a struct",
    { type: "object", additionalProperties: TEXT },
    struct({ c: TEXT }),
    { c: "x" },
    { d: "x" },
    "spec.a.d is dropped",
  ),
  field(
    "a narrower enum",
    { ...TEXT, enum: ["x", "y"] },
    { ...TEXT, enum: ["x"] },
    "x",
    "y",
    'spec.a must be one of "x"',
  ),
  field(
    "a lower maximum",
    { ...COUNT, maximum: 9 },
    { ...COUNT, maximum: 5 },
    5,
    6,
    "spec.a must be at most 5",
  ),
  field("a new pattern", TEXT, { ...TEXT, pattern: "^x" }, "xy", "yx", "spec.a must match ^x"),
  field(
    "a required field",
    struct({ c: TEXT }),
    struct({ c: TEXT }, { required: ["c"] }),
    { c: "x" },
    {},
    "spec.a.c is required",
  ),
  field("a new rule", COUNT, ruled(COUNT, "self % 2 == 0"), 2, 3, "spec.a fails the rule self % 2 == 0"),
  field(
    "a rule that reads a default",
    struct({ c: { ...COUNT, default: 1 }, d: COUNT }),
    ruled(struct({ c: { ...COUNT, default: 1 }, d: COUNT }), "self.c < self.d"),
    { d: 2 },
    { d: 1 },
    "spec.a fails the rule self.c < self.d",
  ),
  field(
    "a schema for a free field",
    struct({}, PRESERVING),
    struct({ c: { ...TEXT, enum: ["x"] } }, PRESERVING),
    { c: "x" },
    { c: "y" },
    'spec.a.c must be one of "x"',
  ),
];
