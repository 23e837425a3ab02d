import { expect, test } from "vitest";
import { planOf } from "../../../lib/plan/model/plan.ts";
import { planHeadline } from "../../../lib/views/plan/summary.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import { assessed } from "../../support/checks.ts";

async function planned(old, next, annotations = {}) {
  const claim = (storage) => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data", namespace: "shop", annotations },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
  });
  const plan = planOf({ base: "a", head: "b" }, (await assessed([claim(old)], [claim(next)])).applications);
  return { ...plan, text: planText(plan, { colour: false }), headline: planHeadline(plan) };
}

test("a refused change that only fails the sync is not destructive, and keeps its action", async () => {
  const { text, headline, summary, applications } = await planned("2Gi", "1Gi");
  expect(text).toContain("! must replace PersistentVolumeClaim shop/data (the sync leaves it as it is)");
  expect(text).not.toMatch(/data at risk|estructive/);
  expect(headline).toBe("1 must replace; the sync of 1 application will fail");
  expect(summary).toMatchObject({ replace: 1, blocked: 1, destructive: 0 });
  expect(applications[0].resources[0].action).toBe("replace");
});

test("neither is one that may be refused", async () => {
  const { text, headline } = await planned("1Gi", "2Gi");
  expect(text).toContain("may replace  PersistentVolumeClaim shop/data (the sync does not delete it)");
  expect(text).not.toMatch(/data at risk|estructive/);
  expect(headline).toBe("1 may replace");
});

test("one that the sync forces is destructive", async () => {
  const { text, headline } = await planned("2Gi", "1Gi", {
    "argocd.argoproj.io/sync-options": "Force=true,Replace=true",
  });
  expect(text).toMatch(/-.\+ replace +PersistentVolumeClaim.*data at risk/s);
  expect(headline).toBe("1 replace (1 destructive)");
});
