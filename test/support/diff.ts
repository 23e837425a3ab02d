import { digestKeyFrom } from "../../lib/base/digest.ts";
import { maskObjects } from "../../lib/desired/objects/combine.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { diffObjects } from "../../lib/plan/objects/diff-objects.ts";

const KEY = digestKeyFrom("test");

export const rendered = (...manifests) =>
  maskObjects(
    manifests.filter(Boolean).map((manifest) => ({ manifest, source: 0, file: "app.yaml", line: 1 })),
    KEY,
  );

/** What the plan says of one object. */
export async function diffOne(old, next, { crd = undefined, ...options } = {}) {
  const kindOf = createCatalog(crd ? [crd] : []);
  const [resource] = await diffObjects(rendered(old), rendered(next), { kindOf, ...options });
  return resource;
}
