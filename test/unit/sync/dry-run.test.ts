import { expect, test } from "vitest";
import { causeOf, mayLift } from "../../../lib/sync/dry-run.ts";
import { withoutUndeclaredFields } from "../../../lib/sync/undeclared-fields.ts";

test.each([
  { status: 404, words: "the server could not find the requested resource", want: "unknown-kind" },
  { status: 404, words: "HTTP 404", want: "unknown-kind" },
  { status: 404, words: 'namespaces "shop" not found', want: "no-namespace" },
  { status: 404, words: 'roles.rbac.authorization.k8s.io "reader" not found', want: "denied" },
  { status: 400, words: 'admission webhook "policy.example.com" denied the request', want: "denied" },
  { status: 422, words: "spec.ports[0].nodePort: provided port is already allocated", want: "denied" },
  { status: 422, words: "spec.selector: field is immutable", want: "invalid" },
])("$status $words is $want", ({ status, words, want }) => {
  expect(causeOf({ status, message: `https://cluster.test/api: ${words}` })).toBe(want);
});

test.each([
  { type: "v1 ServiceAccount", name: "other", isAwaited: false, want: true },
  { type: "v1 Secret", name: "tls", isAwaited: false, want: true },
  { type: "v1 Secret", name: "other", isAwaited: true, want: false },
  { type: "apps/v1 Deployment", name: "other", isAwaited: false, want: false },
  { type: "apps/v1 Deployment", name: "other", isAwaited: true, want: true },
])("$type $name, awaited: $isAwaited, may lift a denial: $want", ({ type, name, isAwaited, want }) => {
  const [apiVersion, kind] = type.split(" ");
  const denial = { status: 403, message: 'the Secret "tls" does not exist' };
  expect(mayLift({ apiVersion, kind, name, isAwaited }, denial)).toBe(want);
});

test("only the fields that the server names are dropped", () => {
  const object = { "a.b": 1, spec: { items: [{ name: "x]y", size: 1 }, { size: 2 }], size: 3 } };
  const message = [
    "failed to create typed patch object (shop/a; /v1, Kind=Thing): errors:",
    "  .a.b: field not declared in schema",
    '  .spec.items[name="x]y"].size: field not declared in schema',
  ].join("\n");
  expect(withoutUndeclaredFields(object, message)).toEqual({
    spec: { items: [{ name: "x]y" }, {}], size: 3 },
  });
});
