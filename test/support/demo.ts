import { expect } from "vitest";

/** The demo's text must show each thing that it is for, about the commit that it made. */
export function expectWholeDemo({ code, stdout, stderr }) {
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const [, commit] = /git push (\w+)/.exec(stdout);
  const inOrder = [
    "merge generator",
    "shop-prod: generated, with driftgate.io/guard: enforce",
    "shop-staging: generated, with driftgate.io/guard: warn",
    "must replace Service",
    "data.ADDRESS: \\(known once Service",
    `shop-prod: status.sync.revision is ${commit}`,
    `denied: .* at commit ${commit}`,
    "allowed: ",
  ];
  expect(stdout).toMatch(new RegExp(inOrder.join(".*"), "s"));
  expect(stdout.split("\n").length).toBeLessThanOrEqual(48);
}
