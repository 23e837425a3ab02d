import { expect, test } from "vitest";
import { planMarkdown, resourcesMarkdown } from "../../../lib/views/plan/markdown.ts";
import { sentence } from "../../../lib/views/plan/markup.ts";
import { planOutline } from "../../../lib/views/plan/outline.ts";
import { planHeadline } from "../../../lib/views/plan/summary.ts";
import { planText, resourcesText } from "../../../lib/views/plan/text.ts";
import { application, change, failed, planOf, resource } from "../../support/plan-views.ts";

const PLAIN = { colour: false };
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const object = (name, kind = "Deployment", namespace = "shop") => ({
  apiVersion: "v1",
  kind,
  namespace,
  name,
});
const SHOP = { application: "argocd/shop", cluster: "prod-eu" };
const scaled = (to, name = "web") =>
  resource("update", "Deployment", name, { changes: [change("replicas", 0, to)] });

const finding = (more = {}) => ({
  ...SHOP,
  code: "broken-reference",
  severity: "error",
  object: object("web"),
  message: "reads ConfigMap shop/settings, which this change removes.",
  remedy: "Keep the ConfigMap.",
  file: "shop/settings.yaml",
  ...more,
});

const privileged = {
  code: "privileged",
  severity: "warning",
  message: "runs privileged.",
  remedy: "Drop it.",
};
const ASSESSMENT = {
  findings: [
    finding({ code: "data-loss", message: "loses its data.", waived: { reason: "a cache, see #12" } }),
    ...["a", "b"].map((name) => finding({ ...privileged, object: object(name), file: `${name}.yaml` })),
    finding(),
  ],
  consequences: [
    ...["api", "web"].map((name) => ({ ...SHOP, object: object(name), type: "restart", causes: ["image"] })),
    ...[
      ["api", "api"],
      ["api", "init"],
      ["web", "web"],
    ].map(([name, container]) => ({
      ...SHOP,
      object: object(name),
      type: "image",
      container,
      old: "till:1",
      new: "till:2",
    })),
    {
      ...SHOP,
      object: object("db"),
      type: "no-restart",
      reads: [{ object: object("db", "Secret"), through: "env" }],
    },
  ],
};
const PLAN = planOf([application("shop", [scaled(2)]), application("idle", [])], ASSESSMENT);

test("text has findings and consequences before the changes", () => {
  expect(planText(PLAN, PLAIN)).toMatchInlineSnapshot(`
    "Plan from 1b2c3d4 to 4f2a9c1

    == Findings ==
      ! error broken-reference: Deployment shop/web reads ConfigMap shop/settings, which this change removes.
          in shop on prod-eu
          caused by shop/settings.yaml
          remedy: Keep the ConfigMap.
      ! warning privileged: each of 2 objects runs privileged.
          in Deployment shop/a, Deployment shop/b (shop on prod-eu)
          caused by a.yaml, b.yaml
          remedy: Drop it.
        waived error data-loss: Deployment shop/web loses its data. (a cache, see #12)
          in shop on prod-eu

    == Consequences ==
        image till:1 -> till:2 in 2 workloads: Deployment shop/api, Deployment shop/web (shop on prod-eu)
      ! 1 workload will not restart but reads the changed Secret shop/db (env): Deployment shop/db (shop on prod-eu)
        2 workloads restart (image): Deployment shop/api, Deployment shop/web (shop on prod-eu)

    == Changes ==
    shop on prod-eu
      ~ update       Deployment shop/web
          replicas: 0 -> 2

    1 application is untouched.
    This plan rests on Git alone.
    Findings: 1 error, 2 warnings, 1 waived
    Summary: 1 update; 2 unchanged
    "
  `);
});

test("Markdown has findings, consequences and the table before the folded changes", () => {
  expect(planMarkdown(PLAN)).toMatchInlineSnapshot(`
    "### Plan: 1 update; 2 unchanged

    **Findings: 1 error, 2 warnings, 1 waived.** From \`1b2c3d4\` to \`4f2a9c1\`. This plan rests on Git alone.

    #### Findings

    - **Error** \`broken-reference\`: \`Deployment shop/web\` reads ConfigMap \`shop/settings\`, which this change removes.
      - In \`shop\` on \`prod-eu\`
      - Caused by \`shop/settings.yaml\`
      - Remedy: Keep the ConfigMap.
    - **Warning** \`privileged\`: each of 2 objects runs privileged.
      - In \`Deployment shop/a\`, \`Deployment shop/b\` (\`shop\` on \`prod-eu\`)
      - Caused by \`a.yaml\`, \`b.yaml\`
      - Remedy: Drop it.

    <details><summary>Waived</summary>

    - error \`data-loss\`: \`Deployment shop/web\` loses its data.
      - In \`shop\` on \`prod-eu\`
      - Caused by \`shop/settings.yaml\`
      - Reason: a cache, see \`#12\`

    </details>

    #### Consequences

    - Image \`till:1\` -> \`till:2\` in 2 workloads: \`Deployment shop/api\`, \`Deployment shop/web\` (\`shop\` on \`prod-eu\`)
    - 1 workload will not restart but reads the changed \`Secret shop/db\` (env): \`Deployment shop/db\` (\`shop\` on \`prod-eu\`)
    - 2 workloads restart (\`image\`): \`Deployment shop/api\`, \`Deployment shop/web\` (\`shop\` on \`prod-eu\`)

    #### Applications

    | Application | Cluster | Changes | Findings |
    | --- | --- | --- | --- |
    | \`shop\` | \`prod-eu\` | **1 update** | 1 error, 2 warnings, 1 waived |

    1 application is untouched.

    #### Changes

    <details><summary><code>shop</code> on <code>prod-eu</code></summary>

    \`\`\`diff
    ~   update       Deployment shop/web
          replicas: 0 -> 2
    \`\`\`

    </details>
    "
  `);
});

test("a diff shows its assessment", () => {
  for (const view of [
    resourcesText([scaled(2)], PLAIN, ASSESSMENT),
    resourcesMarkdown([scaled(2)], {}, ASSESSMENT),
  ])
    expect(view).toMatch(/Findings.*broken-reference.*Consequences.*till:2.*replicas: 0 -> 2/s);
});

test("the headline counts findings", () => {
  expect(planHeadline(PLAN)).toBe("Findings: 1 error, 2 warnings, 1 waived. 1 update");
});

test("a finding that repeats over clusters is shown once, though it names each one's namespace", () => {
  const findings = ["eu", "us", "asia"].map((cluster) =>
    finding({
      cluster,
      object: object("web", "Deployment", `team-${cluster}`),
      message: `reads Secret team-${cluster}/${cluster === "asia" ? "other" : "db"}.`,
    }),
  );
  const groups = planOutline(planOf([], { findings })).findings;
  expect(groups.map(({ message, places }) => [message, places.map(({ cluster }) => cluster)])).toEqual([
    ["reads Secret <namespace>/db.", ["eu", "us"]],
    ["reads Secret team-asia/other.", ["asia"]],
  ]);
});

test("every object of a finding is named, most of them in a fold", () => {
  const findings = times(40, (i) => finding({ object: object(`web-${i}`) }));
  const [open, folded] = planMarkdown(planOf([], { findings })).split("<details>");
  expect(open).toMatch(/each of 40 objects.*web-7` and 32 more/s);
  expect(folded.match(/web-\d+/g)).toHaveLength(40);
});

test("failures, refusals and destructive changes are in no fold", () => {
  const resources = [
    resource("delete", "Service", "gone"),
    resource("update", "Service", "refused", { refusal: "its port is taken" }),
    scaled(2),
  ];
  const markdown = planMarkdown(planOf([application("shop", resources), failed("api", "bad YAML")]));
  const [open, folded] = markdown.split("<details>");
  expect(open).toMatch(/bad YAML.*shop\/refused.*its port is taken.*shop\/gone/s);
  expect(folded).toContain("replicas: 0 -> 2");
});

test("a shrinking budget drops notes, then changes, and errors last", () => {
  const resources = [resource("delete", "Service", "gone"), ...times(8, (i) => scaled(i + 1, `web-${i}`))];
  const plan = planOf([application("shop", resources)], { ...ASSESSMENT, notes: ["a long note ".repeat(9)] });
  const marks = ["Keep the ConfigMap", "runs privileged", "till:2", "replicas: 0 -> 8", "a long note"];
  const seen = new Set();
  for (let limit = 300; limit < 3200; limit += 20) {
    const markdown = planMarkdown(plan, { limit });
    const shown = marks.filter((mark) => markdown.includes(mark));
    expect(shown, `at ${limit}`).toEqual(marks.slice(0, shown.length));
    if (markdown.includes("till:2")) expect(markdown).toContain("shop/gone");
    seen.add(shown.length);
  }
  expect(seen.size).toBe(marks.length + 1);
});

test.each([
  ["reads Secret shop/db, which goes.", "reads Secret `shop/db`, which goes."],
  ["asks @team (see #12) at www.a.test", "asks `@team` (see `#12`) at `www.a.test`"],
  ["fails size(x), *a* :smile: deadbeef", "fails `size(x)`, `*a* :smile`: `deadbeef`"],
])("the sentence %s keeps its plain words out of code", (text, want) => {
  expect(sentence(text)).toBe(want);
});

test("all restarts are one entry, and an image of many workloads is only counted", () => {
  const consequences = times(4, (i) => object(`w${i}`)).flatMap((workload, i) => [
    { object: workload, type: "image", container: "web", old: "a:1", new: "a:2" },
    { object: workload, type: "restart", causes: i === 0 ? ["image", "env"] : ["image"] },
  ]);
  expect(resourcesText([], PLAIN, { consequences })).toMatch(
    /a:1 -> a:2 in 4 workloads\n +4 workloads restart \(env in 1, image in 4\): .*w0.*w3/s,
  );
});
