import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { planMarkdown } from "../../../lib/views/plan/markdown.ts";
import { startGitea } from "../../support/gitea.ts";
import { application, change, failed, planOf, resource, SHOP } from "../../support/plan-views.ts";
import { describeWith, programs } from "../../support/programs.ts";
import { launch } from "../web/browser.ts";

const NAMES = [
  "a|b",
  "*bold* _it_ ~~x~~",
  "`tick`",
  "</details><img src=x>",
  "@platform #1 :smile: $x$",
  "[link](http://127.0.0.1/a) &amp;",
];
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const object = (name, kind = "Deployment") => ({ apiVersion: "v1", kind, namespace: "shop", name });
const scaled = (name, to) => resource("update", "Deployment", name, { changes: [change("replicas", 0, to)] });
const finding = (name, more = {}) => ({
  code: "broken-reference",
  severity: "error",
  object: object(name),
  message: `reads ConfigMap shop/${name}, which this change removes.`,
  remedy: "Keep the ConfigMap, or stop reading it.",
  file: `apps/${name}.yaml`,
  application: "argocd/shop",
  cluster: "prod-eu",
  ...more,
});

describeWith("gitea", "chromium")("a plan's comment, as Gitea shows it", () => {
  let gitea;
  let browser;
  beforeAll(async () => {
    [gitea, browser] = await Promise.all([startGitea(programs), launch()]);
    await gitea.createRepository("shop");
  });
  afterAll(async () => {
    await browser?.close();
    await gitea?.stop();
  });

  /** Set `SHOTS` to a folder to keep a screenshot. */
  async function posted(title, body) {
    const issues = `/repos/${gitea.owner}/shop/issues`;
    const { number, html_url } = await gitea.api(issues, { title });
    await gitea.api(`${issues}/${number}/comments`, { body });
    const tab = await browser.newPage();
    await tab.goto(html_url);
    const comment = tab.locator(".comment .render-content").last();
    if (process.env.SHOTS) await comment.screenshot({ path: join(process.env.SHOTS, `${title}.png`) });
    return comment;
  }

  test("what is grave is in view, and the other changes and the long lists open on a click", async () => {
    const privileged = {
      code: "privileged",
      severity: "warning",
      message: "runs privileged.",
      remedy: "Drop it.",
    };
    const findings = [
      finding("web"),
      ...times(9, (i) => finding(`agent-${i}`, privileged)),
      finding("old", { waived: { reason: "It is being retired." } }),
    ];
    const place = { application: "argocd/shop", cluster: "prod-eu" };
    const consequences = [
      { ...place, object: object("web"), type: "image", container: "web", old: "web:1", new: "web:2" },
      ...times(9, (i) => ({ ...place, object: object(`w${i}`), type: "restart", causes: ["image", "env"] })),
    ];
    const applications = [application("shop", SHOP), failed("api", "bad YAML"), application("idle", [])];
    const comment = await posted("findings", planMarkdown(planOf(applications, { findings, consequences })));
    const inView = await comment.innerText();
    expect(inView).toMatch(/Error broken-reference.*web:2.*bad YAML.*shop\/cache.*PersistentVolumeClaim/s);
    expect(inView).not.toMatch(/agent-8|shop\/w8|retired|spec.replicas/);
    for (const summary of await comment.locator("summary").all()) await summary.click();
    expect(await comment.innerText()).toMatch(/agent-8.*retired.*shop\/w8.*spec.replicas: 2 -> 4/s);
  });

  test("names with Markdown's characters are text", async () => {
    const applications = NAMES.map((name, i) =>
      application(name, [scaled(name, i + 1)], { cluster: "c\\|d" }),
    );
    const findings = NAMES.map((name) => finding(name));
    const comment = await posted("names", planMarkdown(planOf(applications, { findings })));
    expect(await comment.locator(":is(a:not(.anchor), img, em, del, .emoji, .language-math)").count()).toBe(
      0,
    );
    const sorted = NAMES.toSorted();
    expect(await comment.locator("td:first-child").allInnerTexts()).toEqual(sorted);
    expect(await comment.locator("td:nth-child(3)").allInnerTexts()).toEqual(NAMES.map(() => "1 update"));
    expect(await comment.locator("summary code:first-child").allInnerTexts()).toEqual(sorted);
  });

  test("what a budget left out is said in view", async () => {
    const applications = times(300, (i) => application(`app-${i}`, [scaled(`web-${i}`, i + 1)]));
    const plan = planOf([...applications, application("shop", SHOP)], { findings: [finding("web")] });
    const comment = await posted("cut", planMarkdown(plan, { limit: 4000 }));
    expect(await comment.innerText()).toMatch(/PersistentVolumeClaim.*Left out to fit: .*\d+ changes/s);
  });
});
