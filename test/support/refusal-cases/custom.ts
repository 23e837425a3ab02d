import { examples, object } from "./example.ts";

const text = (limits) => ({ type: "string", ...limits });
const properties = {
  size: text({ enum: ["s", "m"] }),
  code: text({ pattern: "(?i)^a\\pL+" }),
  title: text({ minLength: 1, maxLength: 2 }),
  count: { type: "integer", minimum: 1, maximum: 3 },
  share: { type: "number", minimum: 0, maximum: 1, exclusiveMinimum: true, exclusiveMaximum: true },
  parts: { type: "array", minItems: 1, maxItems: 2, items: text({ enum: ["a"] }) },
  tags: { type: "object", additionalProperties: text({ maxLength: 1 }) },
};
const status = { type: "object", properties: { phase: text({ enum: ["Ready"] }) } };

export const LIMITED_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "gadgets.example.test" },
  spec: {
    group: "example.test",
    scope: "Namespaced",
    names: { kind: "Gadget", plural: "gadgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: {
          openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties }, status } },
        },
      },
    ],
  },
};

// The status is outside its limits, and is never written.
const GADGET = object("example.test/v1", "Gadget", { spec: {}, status: { phase: "" } });

export const CUSTOM_EXAMPLES = examples(GADGET, "", [
  ["metadata.name", "My_Gadget", "my.gadget"],
  ["spec.size", "xl", "m"],
  ["spec.size", "", null],
  ["spec.code", "ba", "Aé, and more"],
  ["spec.title", "", "a"],
  ["spec.title", "abc", "🙂🙂"],
  ["spec.count", 0, 1],
  ["spec.count", 4, 3],
  ["spec.share", 0, 0.1],
  ["spec.share", 1, 0.9],
  ["spec.parts", [], ["a"]],
  ["spec.parts", ["a", "a", "a"], ["a", "a"]],
  ["spec.parts", ["a", "b"], ["a"]],
  ["spec.tags", { a: "bb" }, { aa: "b" }],
]);
