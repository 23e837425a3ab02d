// The parity suite proves something only if its comparison notices a wrong plan.

import fc from "fast-check";
import { expect, test } from "vitest";
import { changedFields, withFields } from "../../argo/fields.ts";
import { requireLoopbackAlone } from "../../argo/record/requirements.ts";
import { disagreements } from "../../argo/replay/compare.ts";

const WEB = "Deployment shop/web";
const item = (name) => ({ name, value: "1" });
const updated = {
  was: "updated",
  before: { replicas: 1, env: [item("A"), item("B")] },
  fields: { "/replicas": 2 },
};
const scale = { path: "replicas", steps: ["replicas"], type: "change", old: 1, new: 2 };
const dropA = {
  path: "env[A]",
  steps: ["env", { key: { name: "A" } }],
  type: "remove",
  old: item("A"),
  oldIndex: 0,
};
const removal = (fate, reason = "") => ({ action: "delete", removal: { fate, reason } });
const withEnv = (env) => ({ ...updated, fields: { ...updated.fields, "/env": env } });

/** By default the plan and Argo CD both scale one Deployment. */
function compare({
  resource = {},
  app = {},
  object = updated,
  observed = {},
  others = {},
  byHand = undefined,
}) {
  const web = {
    kind: "Deployment",
    namespace: "shop",
    name: "web",
    action: "update",
    changes: [scale],
    ...resource,
  };
  return disagreements(
    { applications: [{ name: "shop", outcome: "planned", resources: [web], ...app }] },
    {
      applications: { shop: { sync: "succeeded", ...observed } },
      objects: { [WEB]: object, ...others },
      byHand,
    },
  );
}

const idle = { object: "untouched", observed: { sync: "none" } };
const deferred = { ...idle, app: { deferred: { code: "no-difference" } } };
const failed = { object: "untouched", observed: { sync: "failed", failedAt: [WEB] } };
const syncedByHand = (object) => ({
  applications: { shop: { sync: "succeeded" } },
  objects: { [WEB]: object },
});

test.each([
  ["the same update", {}],
  ["the same removed list item", { resource: { changes: [scale, dropA] }, object: withEnv([item("B")]) }],
  ["the same refusal", { ...failed, resource: { refusal: "it is invalid" } }],
  ["an object that is left running", { resource: removal("left"), object: "untouched" }],
  ["a deferred change that the next sync makes", { ...deferred, byHand: syncedByHand(updated) }],
])("agrees on %s", (_, story) => {
  expect(compare(story)).toEqual([]);
});

test.each([
  ["a wrong new value", { resource: { changes: [{ ...scale, new: 3 }] } }, "at replicas"],
  ["a wrong old value", { resource: { changes: [{ ...scale, old: 0 }] } }, "at replicas"],
  ["a missed field", { object: withEnv([item("A")]) }, "does not account for /env"],
  ["a missed reorder", { object: withEnv([item("B"), item("A")]) }, "does not account for /env"],
  ["an invented field", { resource: { changes: [scale, dropA] } }, "does not account for /env"],
  ["an item that goes with another", { resource: { changes: [scale, dropA] }, object: withEnv([]) }, "/env"],
  ["an update that recreates", { object: { ...updated, was: "recreated" } }, "recreated by Argo CD"],
  ["an object that the plan omits", { others: { "Secret shop/key": "deleted" } }, "Secret shop/key"],
  [
    "a deletion that does not happen",
    { resource: removal("pruned"), object: "untouched" },
    "deleted in the plan",
  ],
  ["a kept object that goes", { resource: removal("left"), object: "deleted" }, "deleted by Argo CD"],
  ["a missed confirmation", { observed: { confirmed: true } }, "confirmation"],
  ["a sync that never starts", idle, "untouched by Argo CD"],
  ["a deferred sync that starts", { app: deferred.app }, "defers"],
  ["a deferred change that no sync makes", { ...deferred, byHand: syncedByHand("untouched") }, "by hand"],
  ["a sync with nothing planned", { app: { resources: [] }, object: "untouched" }, "nothing for a sync"],
  ["a missed failure", failed, "does not fail"],
  ["a false failure", { app: { outcome: "failed", resources: [] } }, "the sync fails"],
  [
    "a failure at another object",
    { resource: { refusal: "x" }, observed: { sync: "failed", failedAt: ["Job a/b"] } },
    "Job a/b",
  ],
  ["a missed hook", { observed: { hooks: ["Job shop/migrate"] } }, "ran"],
  ["an invented hook", { app: { hooks: ["Job shop/migrate (PreSync)"] } }, "runs the hook"],
  ["an unsupported application", { app: { outcome: "unsupported" } }, "unsupported"],
  ["an application that is not added", { app: { lifecycle: "added" } }, "adds it"],
])("notices %s", (_, story, words) => {
  expect(compare(story)).toContainEqual(expect.stringContaining(words));
});

test("recorded fields lead from the object before to the object after", () => {
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(fc.constantFrom("a", "b/c", "~"), tie("value"), { noNullPrototype: true }),
    value: fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(tie("value"), { maxLength: 2 }), tie("object")),
  }));
  fc.assert(
    fc.property(object, object, (before, after) => {
      expect(withFields(before, changedFields(before, after))).toEqual(after);
    }),
  );
});

test("Argo CD is not started beside another interface", () => {
  const lo = [{ internal: true }];
  expect(() => requireLoopbackAlone({ lo })).not.toThrow();
  expect(() => requireLoopbackAlone({ lo, eth0: [{ internal: false }] })).toThrow("eth0");
});
