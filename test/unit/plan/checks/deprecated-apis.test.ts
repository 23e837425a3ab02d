import { describe, expect, test } from "vitest";
import { assessed, briefOf } from "../../../support/checks.ts";
import { budget, FILLER, object, widget, widgets } from "../../../support/risky-manifests.ts";

const uses = (old, next, kubeVersion?) => briefOf(["deprecated-api"], old, next, { kubeVersion });
const beta = (name = "web", minAvailable = 1) => ({
  ...budget({ minAvailable }, { name }),
  apiVersion: "policy/v1beta1",
});

describe("a built-in API", () => {
  test("that is deprecated names the release that removes it, and the replacement", async () => {
    const { findings } = await assessed([], [beta()], { kubeVersion: "v1.24.3-eks" });
    expect(findings).toMatchObject([
      {
        code: "deprecated-api",
        severity: "warning",
        message:
          "uses policy/v1beta1, which Kubernetes deprecated in 1.21 and removes in 1.25 (the cluster runs 1.24)",
        remedy: "Use policy/v1.",
      },
    ]);
  });

  test("says when the version is assumed", async () => {
    const { findings } = await assessed([], [object("v1", "Endpoints", "db")]);
    expect(findings).toMatchObject([
      {
        message: expect.stringContaining("has set no release to remove (the cluster is assumed to run 1.34)"),
        remedy: expect.stringMatching(
          /^Use EndpointSlice in discovery.k8s.io\/v1\. .*driftgate.io\/kube-version/,
        ),
      },
    ]);
  });

  test("that is gone is an error", async () => {
    const { brief } = await assessed([FILLER], [FILLER, beta()], { kubeVersion: "1.25" });
    expect(brief("deprecated-api")).toEqual([
      "error PodDisruptionBudget shop/web: uses policy/v1beta1, which Kubernetes removed in 1.25 (the cluster runs 1.25)",
    ]);
  });

  test("counts when an object changes to it", async () => {
    expect(await uses([budget({ minAvailable: 1 })], [beta()], "1.21")).toHaveLength(1);
  });

  test.each([
    ["before its deprecation", [], [beta()], "1.20"],
    ["for an object that used it before", [beta()], [beta("web", 2)], "1.24"],
    ["for an object that leaves it", [beta()], [budget({ minAvailable: 1 })], "1.24"],
    ["for an object that goes", [FILLER, beta()], [FILLER], "1.24"],
  ])("is no finding %s", async (_, old, next, kubeVersion) => {
    expect(await uses(old, next, kubeVersion)).toEqual([]);
  });

  test("is told once for many objects of an application", async () => {
    const many = ["a", "b", "c", "d", "e"].map((name) => beta(name));
    expect(await uses([], many, "1.24")).toEqual([
      expect.stringMatching(/so do PodDisruptionBudget shop\/b, .* and 1 more$/),
    ]);
  });
});

describe("a CRD's version", () => {
  const current = widgets({ name: "v2" }, { name: "v1" });
  const deprecating = widgets(
    { name: "v2" },
    { name: "v1", deprecated: true, deprecationWarning: "v1 goes in 3.0" },
  );

  test("that another application marks as deprecated comes with its warning", async () => {
    const crds = [deprecating];
    const { findings } = await assessed(
      { crds, shop: [] },
      { crds, shop: [widget("a"), widget("b", {}, "v2")] },
    );
    expect(findings).toMatchObject([
      {
        object: { name: "a" },
        message: 'uses example.test/v1, which its CRD marks as deprecated: "v1 goes in 3.0"',
        remedy: "Use example.test/v2.",
      },
    ]);
  });

  test("is no finding for an object that used it before", async () => {
    expect(await uses([deprecating, widget("a")], [deprecating, widget("a", { size: 2 })])).toEqual([]);
  });

  test("that the change deprecates is told once, if Git uses it", async () => {
    const deprecate = (shop) => uses({ crds: [current], shop }, { crds: [deprecating], shop });
    expect(await deprecate([widget("a"), widget("b")])).toEqual([
      'info CustomResourceDefinition widgets.example.test: deprecates v1, in which Git still holds Widget shop/a, Widget shop/b: "v1 goes in 3.0"',
    ]);
    expect(await deprecate([widget("a", {}, "v2")])).toEqual([]);
  });
});
