import { expect, test } from "vitest";
import { planMarkdown, resourcesMarkdown } from "../../../lib/views/plan/markdown.ts";
import { application, change, planOf, resource } from "../../support/plan-views.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const edit = (kind, name, ...paths) =>
  resource("update", kind, name, { changes: paths.map((path) => change(path, "old", `${name} ${path}`)) });
const CONTAINER = 'spec.template.spec.containers[name="c"]';
const settings = (count, prefix = "c") =>
  times(count, (i) => edit("ConfigMap", `${prefix}${i}`, "data.image"));

test.each([
  ["Deployment", `${CONTAINER}.command[0]`],
  ["StatefulSet", `${CONTAINER}.image`],
  ["Role", "rules[0].verbs[0]"],
  ["RoleBinding", "subjects[0].name"],
  ["Service", "spec.type"],
])("the changes of ten of a kind %s outlast 600 settings", (kind, path) => {
  const others = times(10, (i) => edit(kind, `z${i}`, path));
  const markdown = resourcesMarkdown([...settings(600), ...others], { limit: 5000 });
  expect(markdown.match(/"z\d /g)).toHaveLength(10);
  expect(markdown).toMatch(/ConfigMap shop\/c0\n.*Left out to fit/s);
});

test("each application and each kind keeps something beside 600 new commands", () => {
  const workloads = times(600, (i) => edit("Deployment", `d${i}`, `${CONTAINER}.command[0]`));
  const plan = planOf([
    application("a", [...workloads, edit("Service", "web", "metadata.labels.tier")]),
    application("b", settings(300, "b")),
    application("z", settings(1, "z")),
  ]);
  const markdown = planMarkdown(plan, { limit: 8000 });
  for (const name of ["Deployment shop/d0", "Service shop/web", "ConfigMap shop/b0", "ConfigMap shop/z0"])
    expect(markdown).toContain(name);
  expect(markdown.match(/Deployment/g).length).toBeGreaterThan(4 * markdown.match(/ConfigMap/g).length);
});

test("a shortened workload keeps its command, arguments and image, and loses its labels", () => {
  const fields = ["args[0]", "command[0]", "image"];
  const paths = [
    ...times(40, (i) => `metadata.labels.l${i}`),
    ...fields.map((each) => `${CONTAINER}.${each}`),
  ];
  const markdown = resourcesMarkdown([...settings(600), edit("Deployment", "z", ...paths)], { limit: 5000 });
  for (const field of fields) expect(markdown).toContain(`${field}: "old"`);
  expect(markdown).not.toContain("labels.l20");
});

test("at no size does a setting take the room that a workload lacks", () => {
  const resources = [
    ...settings(2),
    edit("Deployment", "z", `${CONTAINER}.command[0]`, `${CONTAINER}.image`),
  ];
  const shown = times(60, (i) => resourcesMarkdown(resources, { limit: 200 + 10 * i }));
  expect(shown.filter((each) => each.includes("ConfigMap") && !each.includes("Deployment"))).toEqual([]);
  expect(shown.some((each) => each.includes("Deployment") && !each.includes("ConfigMap"))).toBe(true);
});

test.each([
  ["create", undefined, "line"],
  ["update", "line", undefined],
])("only the size cuts a long value in a %s", (action, old, next) => {
  const text = (word) => word && times(2000, (i) => `${word} ${i}`).join("\n");
  const changes = [change("data.a", text(old), text(next)), change("data.b", undefined, "last")];
  const resources = [resource(action, "ConfigMap", "a", { changes })];
  expect(resourcesMarkdown(resources)).toContain("line 1999");
  expect(resourcesMarkdown(resources, { limit: 3000 })).toMatch(/more lines.*"last".*Left out to fit/s);
});

test("the line on untouched applications is not called a note when it is left out", () => {
  const markdown = planMarkdown(planOf([application("a", settings(99)), application("b", [])]), {
    limit: 2000,
  });
  expect(markdown).toMatch(/Left out to fit:\*\* \d+ changes, the line on untouched applications\./);
});

test("a workload whose lines are too long for the room is named, and holds up no other change", () => {
  const changes = times(3, (i) => change(`${CONTAINER}.args[${i}]`, undefined, "x".repeat(1500)));
  const markdown = resourcesMarkdown([...settings(1), resource("update", "Job", "z", { changes })], {
    limit: 900,
  });
  expect(markdown).toMatch(/ConfigMap shop\/c0\n.*data.image.*Job shop\/z/s);
});
