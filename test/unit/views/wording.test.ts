import { expect, test } from "vitest";
import { planHtml } from "../../../lib/views/html/standalone.ts";
import { planMarkdown } from "../../../lib/views/plan/markdown.ts";
import { sentence } from "../../../lib/views/plan/markup.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import { application, failed, planOf, resource } from "../../support/plan-views.ts";

const textOf = (...applications) => planText(planOf(applications), { colour: false });

test.each([
  "object.spec.containers.all(c, !c.image.endsWith(':latest'))",
  "object.spec.ports.all(p, p.name in ['a', 'b'] && p.port < 80)",
  "object.spec.replicas <= 5 && size(object.spec) > 0",
])("the expression %s is one piece of code", (expression) => {
  expect(sentence(`failed expression: ${expression}, so it is refused`)).toBe(
    `failed expression: \`${expression}\`, so it is refused`,
  );
});

test("a list, and a bracket that never closes, leave the words around them alone", () => {
  expect(sentence("reads a.b, c.d (and more) or f(x, as it says")).toBe(
    "reads `a.b`, `c.d` (and more) or `f(x`, as it says",
  );
});

test.each([
  [["replace"], "Changes that make a sync fail"],
  [["may-replace"], "Changes that may make a sync fail"],
  [["replace", "may-replace"], "Changes that make a sync fail, or may"],
])("%j is under the title: %s", (actions, title) => {
  const resources = actions.map((action) =>
    resource(action, "Job", action, { replacement: { sync: "fails" } }),
  );
  expect(textOf(application("a", resources))).toContain(`== ${title} ==`);
});

test("the working tree is not written like a ref", () => {
  const plan = planOf([], { head: "the working tree" });
  expect(planMarkdown(plan)).toContain("From `1b2c3d4` to the working tree.");
  expect(planHtml(plan)).toMatch(/(?<!<code>)the working tree/);
});

test("the page has the causes of untouched failures, and the other views point to it", () => {
  const failures = ["a", "b"].map((name, i) => failed(name, `no chart ${i}`, { untouched: true }));
  expect(textOf(...failures)).toContain("(the HTML page and the JSON have the causes)");
  expect(planHtml(planOf(failures))).toMatch(/\(for different causes\).*no chart 0.*no chart 1/s);
});

test("drift in a long value shows the place where it differs", () => {
  const value = (port) => JSON.stringify(`${"a b ".repeat(900)}port ${port}${" c d".repeat(900)}`);
  const drift = [
    { object: "ConfigMap shop/a", path: "data.a", git: value(8080), live: value(9090), by: "kubectl" },
    { object: "ConfigMap shop/a", path: "data.cut", git: `"${"a".repeat(200)}...`, live: '"b ...' },
  ];
  const plan = planOf([application("a", [], { drift })]);
  for (const view of [planText(plan, { colour: false }), planMarkdown(plan), planHtml(plan)])
    expect(view).toMatch(/8080.*9090/s);
  expect(planMarkdown(plan).length).toBeLessThan(1000);
});
