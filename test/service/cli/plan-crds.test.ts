import { expect, test } from "vitest";
import { COUNT, cactus, crdWith, ruled, struct, TEXT } from "../../support/crds.ts";
import { stream } from "../../support/fixtures.ts";
import { app, startPlanning } from "../../support/plan.ts";

async function planWith(size) {
  const { plan } = await startPlanning({
    "apps.yaml": stream(app("crds"), app("shop")),
    "crds/crd.yaml": crdWith(struct({ size: COUNT })),
    "shop/spike.yaml": cactus({ size: 5 }),
  });
  return plan({ "crds/crd.yaml": crdWith(struct({ size })) });
}

test("a CRD's new rule is tried on the objects of an application that the change does not touch", async () => {
  const { code, plan } = await planWith(ruled(COUNT, "self < 3"));
  expect(code).toBe(1);
  expect(plan.findings).toMatchObject([
    {
      code: "crd-breaking-change",
      severity: "error",
      file: "crds/crd.yaml",
      message: "breaks Cactus shop/spike in shop/spike.yaml, where spec.size fails the rule self < 3",
    },
  ]);
});

test("an object that fails its application's plan is not reported again", async () => {
  const { code, plan } = await planWith(TEXT);
  expect(code).toBe(2);
  expect(JSON.stringify(plan).match(/spec.size must be text/g)).toHaveLength(1);
  expect(plan.findings).toMatchObject([
    { severity: "warning", message: "has a breaking change: it changes the type of spec.size" },
  ]);
});
