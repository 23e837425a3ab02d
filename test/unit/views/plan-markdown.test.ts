import fc from "fast-check";
import { expect, test } from "vitest";
import { planMarkdown, resourcesMarkdown } from "../../../lib/views/plan/markdown.ts";
import { planHeadline } from "../../../lib/views/plan/summary.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import { application, change, failed, planOf, resource, SHOP } from "../../support/plan-views.ts";
import { hostilePlan } from "../../support/plan-views-random.ts";

const link = "https://plans.example.test/1?signature=a_b";
const RUNS = { seed: 6, numRuns: 200 };
const bytes = (text) => Buffer.byteLength(text);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** What is outside code, by CommonMark's rules. It fails on code or a fold that is left open. */
function prose(markdown) {
  let isFenced = false;
  const lines = markdown.split(/\r\n|[\r\n\u2028\u2029]/).flatMap((line) => {
    if (!/^\s*(?:```|~~~)/.test(line))
      return isFenced ? [] : [line.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "")];
    expect(line).toBe(isFenced ? "```" : "```diff");
    isFenced = !isFenced;
    return [];
  });
  expect(isFenced).toBe(false);
  expect(lines.join()).not.toContain("`");
  let depth = 0;
  for (const [tag] of lines.join().matchAll(/<\/?details>/g)) {
    depth += tag === "<details>" ? 1 : -1;
    expect(depth).toBeGreaterThanOrEqual(0);
  }
  expect(depth).toBe(0);
  return lines.join("\n");
}

test("a comment", () => {
  const bump = [resource("update", "Deployment", "web", { changes: [change("spec.replicas", 2, 4)] })];
  const plan = planOf([
    application("shop", SHOP.slice(3, 7)),
    failed("api", "values.yaml:3: bad indentation\n/close"),
    ...times(7, (i) => application(`web-${i}`, bump, { cluster: `c${i}` })),
  ]);
  expect(planMarkdown(plan, { link })).toMatchInlineSnapshot(`
    "### Plan: Incomplete: 1 application could not be planned; elsewhere 8 update, 1 must replace, 1 may replace, 1 delete; the sync of 1 application will fail; 8 unchanged

    **2 destructive changes.** From \`1b2c3d4\` to \`4f2a9c1\`. This plan rests on Git alone.

    #### Applications

    | Application | Cluster | Changes |
    | --- | --- | --- |
    | \`api\` | \`prod-eu\` | **could not be planned** |
    | \`shop\` | \`prod-eu\` | **1 update, 1 must replace, 1 may replace, 1 delete; the sync will fail** |
    | \`web-0\` | \`c0\` | 1 update |
    | \`web-1\` | \`c1\` | 1 update |
    | \`web-2\` | \`c2\` | 1 update |
    | \`web-3\` | \`c3\` | 1 update |
    | \`web-4\` | \`c4\` | 1 update |
    | \`web-5\` | \`c5\` | 1 update |
    | \`web-6\` | \`c6\` | 1 update |

    #### Could not be planned

    ##### \`api\` on \`prod-eu\`

    \`\`\`diff
    !   failed: values.yaml:3: bad indentation
          | /close
    \`\`\`

    #### Changes that make a sync fail

    ##### \`shop\` on \`prod-eu\`

    \`\`\`diff
    !   must replace Service shop/cache (the sync leaves it as it is)
          spec.clusterIP: "10.96.0.12" -> "None" (immutable)
    !     the sync will fail; to get it through, set Force=true,Replace=true
    \`\`\`

    #### Destructive changes

    ##### \`shop\` on \`prod-eu\`

    \`\`\`diff
    -   delete       PersistentVolumeClaim shop/data (no longer in Git)
    !     data at risk: its volume
    ?   may replace  ConfigMap shop/db
          data.host: "db-0" -> (known once Database shop/orders is ready) (immutable)
    !     if so, the sync deletes and recreates it
    \`\`\`

    #### Other changes

    <details><summary><code>shop</code> on <code>prod-eu</code></summary>

    \`\`\`diff
    ~   update       ConfigMap shop/nginx
          data.conf:
            @@ -1,2 +1,2 @@
            | /health
    -       | port 80
    +       | port 81
    \`\`\`

    </details>

    <details><summary>The same in 7 applications</summary>

    <details><summary>Applications</summary>

    In \`web-0\` on \`c0\`, \`web-1\` on \`c1\`, \`web-2\` on \`c2\`, \`web-3\` on \`c3\`, \`web-4\` on \`c4\`, \`web-5\` on \`c5\`, \`web-6\` on \`c6\`.

    </details>

    \`\`\`diff
    ~   update       Deployment shop/web
          spec.replicas: 2 -> 4
    \`\`\`

    </details>

    [See the whole plan](https://plans.example.test/1?signature=a_b).
    "
  `);
});

test("a diff", () => {
  expect(resourcesMarkdown([...SHOP.slice(2, 3), resource("same", "Service", "web")])).toMatchInlineSnapshot(`
    "### 1 update; 1 unchanged

    #### Changes

    <details><summary>Details</summary>

    \`\`\`diff
    ~   update       Secret shop/api
          data.token: (secret, changed)
    \`\`\`

    </details>
    "
  `);
  expect(resourcesMarkdown([])).toBe("### No changes\n");
});

test("a huge object crowds out neither a deletion nor its neighbour", () => {
  const changes = times(3000, (i) => change(`spec.field${i}`, "größer".repeat(8), "変更".repeat(9)));
  const plan = planOf([
    application("a", [resource("update", "CustomResourceDefinition", "big", { namespace: "", changes })]),
    application("m", SHOP.slice(2, 3)),
    application("z", SHOP.slice(6, 7)),
  ]);
  expect(planMarkdown(plan, { limit: 1300, link })).toMatchInlineSnapshot(`
    "### Plan: 2 update, 1 delete; 3 unchanged

    **1 destructive change.** From \`1b2c3d4\` to \`4f2a9c1\`. This plan rests on Git alone.

    #### Applications

    | Application | Cluster | Changes |
    | --- | --- | --- |
    | \`z\` | \`prod-eu\` | **1 delete** |
    | \`a\` | \`prod-eu\` | 1 update |
    | \`m\` | \`prod-eu\` | 1 update |

    #### Destructive changes

    ##### \`z\` on \`prod-eu\`

    \`\`\`diff
    -   delete       PersistentVolumeClaim shop/data (no longer in Git)
    !     data at risk: its volume
    \`\`\`

    #### Other changes

    <details><summary><code>a</code> on <code>prod-eu</code></summary>

    \`\`\`diff
    ~   update       CustomResourceDefinition big
          spec.field0: "größergrößergrößergrößergrößergrößergrößergrößer" -> "変更変更変更変更変更変更変更変更変更"
          spec.field1: "größergrößergrößergrößergrößergrößergrößergrößer" -> "変更変更変更変更変更変更変更変更変更"
          ... 2998 more lines
    \`\`\`

    </details>

    <details><summary><code>m</code> on <code>prod-eu</code></summary>

    \`\`\`diff
    ~   update       Secret shop/api
          data.token: (secret, changed)
    \`\`\`

    </details>

    **Left out to fit:** some lines of 1 item above. [See the whole plan](https://plans.example.test/1?signature=a_b).
    "
  `);
  const roomy = bytes(planMarkdown(plan, { limit: 65_536, link }));
  expect(roomy).toBeLessThanOrEqual(65_536);
  expect(roomy).toBeGreaterThan(20_000);
});

test("a thousand failures leave room for a deletion", () => {
  const plan = planOf([...times(1000, (i) => failed(`a${i}`, `cause ${i}`)), application("z", SHOP)]);
  const markdown = planMarkdown(plan, { limit: 8000 });
  expect(markdown).toContain("PersistentVolumeClaim shop/data");
  expect(markdown).toContain("data at risk");
  expect(markdown).toContain("the sync will fail");
  expect(markdown).toMatch(
    /Left out to fit:\*\* \d+ failures, 1001 rows of the table, 6 changes\. The HTML page/,
  );
});

test.each([
  { applications: [application("a", [])], want: "No changes" },
  { applications: [failed("a", "boom")], want: "Incomplete: 1 application could not be planned" },
  {
    applications: [application("a", SHOP)],
    want: "1 create, 4 update, 1 must replace, 1 may replace, 2 delete; the sync of 1 application will fail (2 destructive)",
  },
  {
    applications: times(3, (i) => application(`a${i}`, SHOP.slice(6, 7), { lifecycle: "removed" })),
    want: "Mass deletion! 3 delete, 3 applications removed (3 destructive)",
  },
])("the headline $want", ({ applications, want }) => {
  expect(planHeadline(planOf(applications))).toBe(want);
});

test("any plan fits any limit, and is whole or says that it is not", () => {
  const limits = fc.oneof(fc.nat(600), fc.nat(6000), fc.nat(70_000));
  const property = fc.property(hostilePlan, limits, (plan, limit) => {
    const [whole, markdown] = [planMarkdown(plan, { link }), planMarkdown(plan, { limit, link })];
    expect(bytes(markdown)).toBeLessThanOrEqual(limit);
    expect(planMarkdown(plan, { limit: bytes(whole), link })).toBe(whole);
    expect(planHeadline(plan).length).toBeLessThanOrEqual(140);
    const words = prose(markdown);
    if (limit < 300) return;
    expect(words).toContain(link);
    if (markdown !== whole) expect(words).toMatch(/left out/i);
  });
  fc.assert(property, RUNS);
});

test("text from a repository stays text", () => {
  const property = fc.property(hostilePlan, fc.option(fc.nat(6000), { nil: undefined }), (plan, limit) => {
    const markdown = planMarkdown(plan, { limit });
    const words = prose(markdown).replace(/<code>[^<>@`[*_|]*<\/code>|<\/?(?:details|summary|br)>/g, "");
    expect(words).not.toMatch(/EVIL|[@<[]|#\d/);
    for (const [table] of markdown.matchAll(/^\| Application.*\n(?:\|.*\n)+/gm)) {
      const widths = table
        .trimEnd()
        .split("\n")
        .map((row) => row.split(/(?<!\\)\|/).length);
      expect(new Set(widths).size).toBe(1);
    }
    expect(markdown).not.toMatch(/^\s*\//m);
    for (const text of [markdown, planText(plan, { colour: false })])
      expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/u);
  });
  fc.assert(property, RUNS);
});

test("a link cannot end early", () => {
  expect(planMarkdown(planOf([]), { link: "https://a.test/x) y" })).toContain("(https://a.test/x%29%20y)");
});

test("5,000 different changes fit, and all are accounted for", () => {
  const bump = (i, j) =>
    resource("update", "Deployment", `d${j}`, { changes: [change("image", `a${j}`, `b${i}`)] });
  const plan = planOf(
    times(1000, (i) =>
      application(
        `app${i}`,
        times(5, (j) => bump(i, j)),
      ),
    ),
  );
  const markdown = planMarkdown(plan, { limit: 65_536, link });
  const [, missing] = /fit:\*\* .*?(\d+) changes/.exec(markdown);
  expect(bytes(markdown)).toBeLessThanOrEqual(65_536);
  expect(markdown.match(/^~ +update/gm).length + Number(missing)).toBe(5000);
});
