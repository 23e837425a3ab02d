import fc from "fast-check";
import { expect, test } from "vitest";
import { planOutline } from "../../../lib/views/plan/outline.ts";
import { planText, resourcesText } from "../../../lib/views/plan/text.ts";
import { application, change, planOf, resource } from "../../support/plan-views.ts";

const PLAIN = { colour: false };
const textOf = (applications) => planText(planOf(applications), PLAIN);
const label = (parent = "metadata", to = "till-1.1") => change(`${parent}.labels.chart`, "till-1.0", to);
const updated = (kind, name, ...changes) => resource("update", kind, name, { changes });
const each = (make) => ["a", "b", "c"].map(make);

test("a label is shown once, at whichever paths, beside what is each object's own", () => {
  const resources = [
    ...each((name) => updated("Role", name, label())),
    ...each((name) => updated("RoleBinding", name, label())),
    updated("Service", "odd", label("metadata", "till-2.0")),
    updated("Deployment", "web", label(), change("spec.replicas", 1, 2), label("spec.template.metadata")),
    resource("update", "Job", "migrate", { hook: ["PreSync"], changes: [label()] }),
  ];
  expect(resourcesText(resources, PLAIN)).toMatchInlineSnapshot(`
    "  ~ update       Deployment shop/web
          spec.replicas: 1 -> 2
          and 2 shared changes
      ~ update       Job shop/migrate (PreSync hook: runs on sync)
          and 1 shared change
      ~ update       Service shop/odd
          metadata.labels.chart: "till-1.0" -> "till-2.0"
      ~ the same in 8 objects
          labels.chart: "till-1.0" -> "till-1.1"
          under metadata and spec.template.metadata in Deployment shop/web
          under metadata in Job shop/migrate; Role and RoleBinding shop/{a, b, c}

    Summary: 9 update
    "
  `);
});

test("an image is shown once, in whichever containers", () => {
  const image = (list, name) =>
    change(`spec.template.spec.${list}[name="${name}"].image`, "till:1", "till:2");
  const resources = [
    updated("Deployment", "api", image("containers", "api"), image("initContainers", "migrate")),
    updated("Deployment", "web", image("containers", "web")),
  ];
  expect(resourcesText(resources, PLAIN)).toMatchInlineSnapshot(`
    "  ~ the same in 2 objects
          image: "till:1" -> "till:2"
          in Deployment shop/{api (container api and init container migrate), web (container web)}

    Summary: 2 update
    "
  `);
});

test("a change is shown once across applications that differ in other ways", () => {
  const applications = [
    ...each((name, i) =>
      application(`web-${name}`, [updated("Deployment", "web", label(), change("x", 0, i + 1))]),
    ),
    ...each((name) => application(`db-${name}`, [updated("Service", "db", label())], { cluster: name })),
  ];
  expect(textOf(applications)).toMatchInlineSnapshot(`
    "Plan from 1b2c3d4 to 4f2a9c1

    == Changes ==
    web-a on prod-eu
      ~ update       Deployment shop/web
          x: 0 -> 1
          and 1 shared change

    web-b on prod-eu
      ~ update       Deployment shop/web
          x: 0 -> 2
          and 1 shared change

    web-c on prod-eu
      ~ update       Deployment shop/web
          x: 0 -> 3
          and 1 shared change

    Shared across applications
      ~ the same in 6 objects
          metadata.labels.chart: "till-1.0" -> "till-1.1"
          in Deployment shop/web (web-a on prod-eu, web-b on prod-eu, web-c on prod-eu)
          in Service shop/db (db-a on a, db-b on b, db-c on c)

    This plan rests on Git alone.
    Summary: 6 update; 6 unchanged
    "
  `);
});

test("the reason for a replacement stays with the objects, and each deletion keeps its line", () => {
  const forced = change("spec.selector", 1, 2, { forces: { action: "replace", reason: "immutable" } });
  const resources = [
    ...each((name) =>
      resource("replace", "Deployment", name, { changes: [forced], replacement: { sync: "recreates" } }),
    ),
    ...each((name) => resource("delete", "PersistentVolumeClaim", name, { dataAtRisk: "its volume" })),
    ...each((name) =>
      resource("create", "NetworkPolicy", name, { changes: [change("spec", undefined, {})] }),
    ),
  ];
  expect(resourcesText(resources, PLAIN)).toMatchInlineSnapshot(`
    "== Destructive changes ==
      - delete       PersistentVolumeClaim shop/a (no longer in Git)
        ! data at risk: its volume
      - delete       PersistentVolumeClaim shop/b (no longer in Git)
        ! data at risk: its volume
      - delete       PersistentVolumeClaim shop/c (no longer in Git)
        ! data at risk: its volume
      - replace 3 objects
          each of Deployment shop/{a, b, c}
          spec.selector: 1 -> 2 (immutable)
        ! the sync deletes and recreates it

    == Other changes ==
      + create 3 objects
          each of NetworkPolicy shop/{a, b, c}
        + spec: {}

    Summary: 3 create, 3 replace, 3 delete
    "
  `);
});

test("a conditional change is not counted with the certain ones", () => {
  const conditional = [{ apis: ["x/v1"], resources: each((name) => updated("Monitor", name, label())) }];
  const text = textOf([
    application(
      "shop",
      each((name) => updated("Role", name, label())),
      { conditional },
    ),
  ]);
  expect(text).toMatch(/the same in 3 objects\n.*\n +in Role shop\/\{a, b, c\}\n/);
  expect(text).toMatch(/3 objects \(only if the cluster has x\/v1\)\n.*\n +in Monitor shop\/\{a, b, c\}\n/);
});

test("secret values are not said to be the same", () => {
  const hidden = { path: "data.token", steps: [], type: "change", secret: true };
  const resources = each((name) => updated("Secret", name, hidden));
  expect(resourcesText(resources, PLAIN)).toContain("the same fields in 3 objects");
});

/** Reads the outline as a reviewer would, and gives one line for each change of each object of each application. */
function restore({ sections }) {
  const said: string[] = [];
  for (const { members, items } of sections.flatMap(({ blocks }) => blocks)) {
    const names = members.map(({ application }) => application.name);
    for (const { object, details } of items) {
      const changes = details.filter((detail) => detail.new !== undefined);
      const say = (applications, name, parents = [""]) => {
        for (const application of applications)
          for (const parent of parents)
            for (const { label, new: next } of changes)
              said.push(`${application} ${name} ${parent && `${parent}.`}${label} ${next}`);
      };
      if (object) {
        say(names, `${object.kind}/${object.name}`);
        continue;
      }
      const lists = details.filter(({ tone }) => tone === "quiet").map(({ label }) => label);
      for (const list of lists.join("\n").replaceAll("\n  ", " ").split("\n")) {
        const [, under, objects, owners] = /^(?:under (.*?) )?in (.*?)(?: \((.*)\))?$/.exec(list);
        const applications = owners?.split(", ").map((owner) => owner.split(" ")[0]) ?? names;
        for (const run of objects.split("; ")) {
          const [, kinds, listed] = /^(.*) shop\/\{?(.*?)\}?$/.exec(run);
          for (const kind of kinds.split(" and "))
            for (const name of listed.split(", "))
              say(applications, `${kind}/${name}`, under?.split(" and "));
        }
      }
    }
  }
  return said.sort();
}

test("no change is lost, or given to an object that lacks it", () => {
  const paths = [
    "metadata.labels.a",
    "spec.template.metadata.labels.a",
    "metadata.labels.b",
    "spec.a",
    "spec.b",
  ];
  const changes = fc.dictionary(fc.constantFrom(...paths), fc.constantFrom(1, 1, 1, 2), { minKeys: 1 });
  const objects = fc.dictionary(fc.constantFrom("Role/a", "Role/b", "Role/c", "Job/a", "Job/b"), changes);
  const fleets = fc.array(fc.tuple(objects, fc.integer({ min: 1, max: 3 })), { maxLength: 4 });
  const property = fc.property(fleets, (fleet) => {
    const applications = fleet.flatMap(([own, copies], i) => {
      const resources = Object.entries(own).map(([name, values]) =>
        updated(...name.split("/"), ...Object.entries(values).map(([path, value]) => change(path, 0, value))),
      );
      return Array.from({ length: copies }, (_, copy) => application(`app${i}${copy}`, resources));
    });
    const want = applications.flatMap(({ name: application, resources }) =>
      resources.flatMap(({ kind, name, changes }) =>
        changes.map(({ path, new: next }) => `${application} ${kind}/${name} ${path} ${next}`),
      ),
    );
    expect(restore(planOutline(planOf(applications)))).toEqual(want.sort());
  });
  fc.assert(property, { seed: 16, numRuns: 400 });
});
