import { describe, expect, test } from "vitest";
import { usesColour } from "../../../cli/output/output.ts";
import { planText, resourcesText } from "../../../lib/views/plan/text.ts";
import { application, change, failed, planOf, resource, SHOP } from "../../support/plan-views.ts";

const PLAIN = { colour: false };
const textOf = (applications, more = {}) => planText(planOf(applications, more), PLAIN);
const updated = (...changes) => [resource("update", "Deployment", "web", { changes })];

test("one of everything", () => {
  expect(
    textOf([application("shop", SHOP, { unchanged: 9, hooks: ["Job shop/smoke (PostSync)"] })]),
  ).toMatchInlineSnapshot(`
    "Plan from 1b2c3d4 to 4f2a9c1

    == Changes that make a sync fail ==
    shop on prod-eu
      ! must replace Service shop/cache (the sync leaves it as it is)
          spec.clusterIP: "10.96.0.12" -> "None" (immutable)
        ! the sync will fail; to get it through, set Force=true,Replace=true

    == Destructive changes ==
    shop on prod-eu
      - delete       PersistentVolumeClaim shop/data (no longer in Git)
        ! data at risk: its volume
      ? may replace  ConfigMap shop/db
          data.host: "db-0" -> (known once Database shop/orders is ready) (immutable)
        ! if so, the sync deletes and recreates it

    == Other changes ==
    shop on prod-eu
      - delete       CronJob shop/report (left running: it has Prune=false)
      + create       Database shop/orders
        + spec:
        +   engine: "postgres"
        +   users:
        +     - name: "web"
        +       roles:
        +         - "read"
        +         - "write"
        +   init: |
        +     create table a;
        +     create table b;
      ~ update       ConfigMap shop/nginx
          data.conf:
            @@ -1,2 +1,2 @@
            | /health
        -   | port 80
        +   | port 81
      ~ update       Deployment shop/web
          spec.replicas: 2 -> 4
        - spec.paused: true
          spec.env: ["a","b"] -> ["b","a"] (reordered)
          differs on every render: metadata.annotations.checksum
      ~ update       Job shop/migrate (PreSync hook: runs on sync)
      ~ update       Secret shop/api
          data.token: (secret, changed)
        runs on sync: Job shop/smoke (PostSync)

    This plan rests on Git alone.
    Summary: 1 create, 4 update, 1 must replace, 1 may replace, 2 delete; the sync of 1 application will fail; 9 unchanged
    "
  `);
});

test("failures, then destruction, then the rest, and drift and notes apart", () => {
  const drift = [
    { object: "Deployment shop/web", path: "spec.paused", git: "false", live: "true", by: "kubectl-edit" },
    { object: "Secret shop/api", path: "data.token" },
    { object: "Service shop/web" },
  ];
  const applications = [
    application("a", updated(change("spec.replicas", 2, 4)), { drift, restsOn: "live" }),
    application("z", [resource("delete", "Service", "old")], { lifecycle: "removed", namespace: "team" }),
    failed("sets", "apps.yaml:3: cannot be read\nsecond line", {
      kind: "ApplicationSet",
      cluster: undefined,
    }),
    failed("legacy", "plugins are not run", { outcome: "unsupported", untouched: true }),
    application("idle", [], { outcome: "unaffected", restsOn: undefined }),
  ];
  expect(textOf(applications, { unread: ["b.yaml", "a.yaml"], notes: ["a note"] })).toMatchInlineSnapshot(`
    "Plan from 1b2c3d4 to 4f2a9c1

    == Could not be planned ==
    ApplicationSet sets
      ! failed: apps.yaml:3: cannot be read
          second line

    == Destructive changes ==
    team/z on prod-eu
      - the application is removed
      - delete       Service shop/old (no longer in Git)

    == Other changes ==
    a on prod-eu
      ~ update       Deployment shop/web
          spec.replicas: 2 -> 4

    == Drift, which is not part of this change ==
    a on prod-eu
        Deployment shop/web
          spec.paused: true in the cluster, false in Git (by kubectl-edit)
        Secret shop/api
          data.token: differs in the cluster
        Service shop/web
          missing from the cluster

    == Notes ==
        a note
        no application reads 2 changed files:
          a.yaml
          b.yaml

    2 applications are untouched; 1 cannot be planned with or without this change: legacy (plugins are not run).
    This plan rests on a live read (1 application), and on Git alone (1 application).
    Summary: Incomplete: 1 application could not be planned; elsewhere 1 update, 1 delete, 1 application removed; 3 unchanged
    "
  `);
});

test("a failure never reads as no changes, unless the change does not touch it", () => {
  expect(textOf([failed("a", "boom"), application("b", [])])).not.toMatch(/no changes/i);
  expect(textOf([failed("a", "boom", { untouched: true })])).toContain("Summary: No changes\n");
  expect(textOf([application("a", [], { lifecycle: "added" })])).toContain("Summary: 1 application added");
});

test("a mass deletion is flagged at both ends", () => {
  const gone = (name) =>
    application(name, [resource("delete", "Service", name)], { lifecycle: "removed", unchanged: 0 });
  expect(textOf(["a1", "b1", "c1"].map(gone))).toMatchInlineSnapshot(`
    "Plan from 1b2c3d4 to 4f2a9c1
    Mass deletion: 3 applications are removed, with 3 objects

    The same in 3 applications: a1 on prod-eu, b1 on prod-eu, c1 on prod-eu
      - the application is removed
      - delete       Service shop/<application> (no longer in Git)

    This plan rests on Git alone.
    Mass deletion: 3 applications are removed, with 3 objects
    Summary: 3 delete, 3 applications removed
    "
  `);
});

test("the order of the input does not matter", () => {
  const applications = [application("a", SHOP), application("b", SHOP.slice(2)), failed("c", "boom")];
  const reversed = applications.map((one) => ({ ...one, resources: one.resources.toReversed() })).reverse();
  expect(textOf(reversed)).toBe(textOf(applications));
});

test("a diff hides what stays the same, but for its warnings", () => {
  const same = [
    resource("same", "Service", "a"),
    resource("same", "Service", "b", { warnings: ["clusterIP is kept"] }),
  ];
  expect(resourcesText(same, PLAIN)).toMatchInlineSnapshot(`
    "    unchanged    Service shop/b
        ! warning: clusterIP is kept

    Summary: No changes; 2 unchanged
    "
  `);
  expect(resourcesText([], PLAIN)).toBe("Summary: No changes\n");
});

test("a long value is cut around its difference, and a large one after some lines", () => {
  const long = (middle) => `${"a".repeat(200)}${middle}${"z".repeat(200)}`;
  const wide = Object.fromEntries(Array.from({ length: 33 }, (_, i) => [`key${i}`, 2n ** 60n]));
  expect(
    resourcesText(updated(change("x", long("OLD"), long("NEW")), change("y", wide, undefined)), PLAIN),
  ).toMatchInlineSnapshot(`
    "  ~ update       Deployment shop/web
          x: ...aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaOLDzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz... -> ...aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaNEWzzzzzzzzzzzzzzzzzzzzzzzzzzzzzz...
        - y:
        -   key0: 1152921504606846976
        -   key1: 1152921504606846976
        -   key2: 1152921504606846976
        -   key3: 1152921504606846976
        -   key4: 1152921504606846976
        -   key5: 1152921504606846976
        -   key6: 1152921504606846976
        -   key7: 1152921504606846976
        -   key8: 1152921504606846976
        -   key9: 1152921504606846976
        -   key10: 1152921504606846976
        -   key11: 1152921504606846976
        -   key12: 1152921504606846976
        -   key13: 1152921504606846976
        -   key14: 1152921504606846976
        -   key15: 1152921504606846976
        -   key16: 1152921504606846976
        -   key17: 1152921504606846976
        -   key18: 1152921504606846976
        -   key19: 1152921504606846976
        -   key20: 1152921504606846976
        -   key21: 1152921504606846976
        -   key22: 1152921504606846976
        -   key23: 1152921504606846976
        -   key24: 1152921504606846976
        -   key25: 1152921504606846976
        -   key26: 1152921504606846976
        -   key27: 1152921504606846976
        -   key28: 1152921504606846976
        -   key29: 1152921504606846976
            ... 3 more lines

    Summary: 1 update
    "
  `);
});

test("colour changes nothing but the colour", () => {
  const plan = planOf([application("shop", SHOP), failed("a", "boom")]);
  const coloured = planText(plan, { colour: true });
  expect(coloured).toContain("\u001b[32m  + create");
  expect(coloured.replace(/\p{Cc}\[[\d;]+m/gu, "")).toBe(planText(plan, PLAIN));
});

test.each([
  { isTTY: true, environment: {}, want: true },
  { isTTY: true, environment: { NO_COLOR: "" }, want: true },
  { isTTY: true, environment: { NO_COLOR: "1" }, want: false },
  { isTTY: true, environment: { TERM: "dumb" }, want: false },
  { isTTY: undefined, environment: {}, want: false },
])("colour with terminal $isTTY and $environment: $want", ({ isTTY, environment, want }) => {
  expect(usesColour({ isTTY }, environment)).toBe(want);
});

describe("a repeated change", () => {
  const fleet = (resourcesOf, clusters = ["eu", "prod", "us"]) =>
    textOf(clusters.map((cluster) => application(`web-${cluster}`, resourcesOf(cluster), { cluster })));

  test("is shown once, after the outliers", () => {
    const clusters = Array.from({ length: 40 }, (_, i) => `c${i + 10}`);
    const bump = (cluster) => updated(change("image", "web:1", cluster === "c33" ? "web:3" : "web:2"));
    expect(fleet(bump, clusters)).toMatchInlineSnapshot(`
      "Plan from 1b2c3d4 to 4f2a9c1

      == Changes ==
      web-c33 on c33
        ~ update       Deployment shop/web
            image: "web:1" -> "web:3"

      The same in 39 applications: web-c10 on c10, web-c11 on c11, web-c12 on c12, web-c13 on c13, web-c14 on c14,
        web-c15 on c15, web-c16 on c16, web-c17 on c17, web-c18 on c18, web-c19 on c19, web-c20 on c20,
        web-c21 on c21, web-c22 on c22, web-c23 on c23, web-c24 on c24, web-c25 on c25, web-c26 on c26,
        web-c27 on c27, web-c28 on c28, web-c29 on c29, web-c30 on c30, web-c31 on c31, web-c32 on c32,
        web-c34 on c34, web-c35 on c35, web-c36 on c36, web-c37 on c37, web-c38 on c38, web-c39 on c39,
        web-c40 on c40, web-c41 on c41, web-c42 on c42, web-c43 on c43, web-c44 on c44, web-c45 on c45,
        web-c46 on c46, web-c47 on c47, web-c48 on c48, web-c49 on c49
        ~ update       Deployment shop/web
            image: "web:1" -> "web:2"

      This plan rests on Git alone.
      Summary: 40 update; 40 unchanged
      "
    `);
  });

  test("may differ in the application's name, its cluster and the namespace", () => {
    const ingress = (cluster) => [
      resource("update", "Ingress", `web-${cluster}`, {
        namespace: `team${cluster.length}`,
        changes: [change("host", `${cluster}.old.test`, `${cluster}.new.test`)],
      }),
    ];
    expect(fleet(ingress)).toMatchInlineSnapshot(`
      "Plan from 1b2c3d4 to 4f2a9c1

      The same in 3 applications: web-eu on eu in team2, web-prod on prod in team4, web-us on us in team2
        ~ update       Ingress <namespace>/<application>
            host: "<cluster>.old.test" -> "<cluster>.new.test"

      This plan rests on Git alone.
      Summary: 3 update; 3 unchanged
      "
    `);
  });

  test("keeps a value that is one cluster's name by chance", () => {
    expect(fleet(() => updated(change("env", "dev", "prod")))).toMatch(
      /same in 3 .*\n.*\n +env: "dev" -> "prod"/,
    );
  });

  test.each([
    { name: "past the cut of a long value", of: (n) => change("x", undefined, "a".repeat(500) + n) },
    { name: "in a hunk", of: (n) => change("x", undefined, undefined, { lines: [`+${n}`] }) },
    { name: "in the value's type", of: (n) => change("x", 0, [1, "1"][n]) },
    { name: "by a literal placeholder", of: (n) => change("x", 0, ["eu", "<cluster>"][n]) },
    { name: "inside a longer word", of: (n) => change("x", 0, ["europe", "usrope"][n]) },
    {
      name: "in its reason",
      of: (n) => change("x", 0, 1, { forces: { action: "replace", reason: `r${n}` } }),
    },
  ])("is not one that differs $name", ({ of }) => {
    expect(fleet((cluster) => updated(of(cluster === "eu" ? 0 : 1)), ["eu", "us"])).not.toContain("The same");
  });

  test("is not two objects of one application", () => {
    const twins = ["a", "b"].map((namespace) => resource("delete", "Service", "web", { namespace }));
    expect(textOf([application("shop", twins)])).toMatch(/Service a\/web.*\n.*Service b\/web/);
  });
});

test("untouched applications get one line in all, whether or not they fail", () => {
  const broken = Array.from({ length: 12 }, (_, i) =>
    failed(`b${i + 10}`, `cause ${i}`, { untouched: true }),
  );
  const idle = [application("idle", [], { outcome: "unaffected" }), application("same", [])];
  expect(
    textOf([...broken, ...idle])
      .split("\n")
      .slice(1, -3),
  ).toEqual([
    "",
    "14 applications are untouched; 12 cannot be planned with or without this change: b10, b11, b12, b13, b14, b15, b16, b17, b18, b19 and 2 more (the HTML page and the JSON have the causes).",
  ]);
});

test("a container's new variables take a line each, unless one has several lines", () => {
  const variable = (name, rest) =>
    change(`spec.template.spec.containers[name="web"].env[name="${name}"]`, undefined, { name, ...rest });
  const read = (key) => ({
    valueFrom: { configMapKeyRef: { name: "the-settings-of-the-shop", key, optional: true } },
  });
  const script = { value: `${"a".repeat(50)}\n${"b".repeat(50)}` };
  expect(
    resourcesText(
      updated(
        variable("LOG", read("log")),
        variable("PORT", read("port")),
        variable("TZ", { value: "UTC" }),
        variable("RUN", script),
      ),
      PLAIN,
    ),
  ).toMatchInlineSnapshot(`
    "  ~ update       Deployment shop/web
          spec.template.spec.containers[name="web"]:
        +   env[name="LOG"]: from ConfigMap "the-settings-of-the-shop", optional key "log"
        +   env[name="PORT"]: from ConfigMap "the-settings-of-the-shop", optional key "port"
        +   env[name="TZ"]: {"name":"TZ","value":"UTC"}
        + spec.template.spec.containers[name="web"].env[name="RUN"]:
        +   name: "RUN"
        +   value: |
        +     aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        +     bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb

    Summary: 1 update
    "
  `);
});
