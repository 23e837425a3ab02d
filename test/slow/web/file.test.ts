// The page that `-o html` prints, opened from a file.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { configMap, deployment, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";
import { HOSTILE } from "../../support/web/shop.ts";
import { examinePage, launch, openTab, SCREENS } from "./browser.ts";

const flags = (odd) =>
  Array.from({ length: 80 }, (_, index) => `-Dflag${index}=${index === 40 ? odd : "on"}`);

const shop = (version, container, ...more) =>
  stream(
    deployment({ image: `web:1.${version}`, container }),
    configMap("settings", {
      flags: flags(version).join(" "),
      text: `a\n${HOSTILE.replaceAll("\n", " ")} ${version}\nc\n`,
    }),
    ...more,
  );

async function printedPage() {
  const { commit, cli, folder } = await startPlanning({
    "apps.yaml": stream(app("shop", AUTOMATED), app("billing")),
    "shop/all.yaml": shop(1, {}, configMap("gone")),
    "billing/all.yaml": configMap("billing"),
  });
  await commit({
    "shop/all.yaml": shop(2, { securityContext: { privileged: true } }),
    "billing/all.yaml": "kind: [",
  });
  const file = join(folder, "plan.html");
  writeFileSync(file, (await cli(["-o", "html"])).stdout);
  return pathToFileURL(file).href;
}

describeWith("chromium")("the file of a plan", () => {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  test("is legible, fits, loads nothing, and shows hostile text as text", async () => {
    const address = await printedPage();
    for (const screen of Object.values(SCREENS)) {
      const tab = await openTab(browser, screen);
      await tab.goto(address);
      for (const colorScheme of ["light", "dark"]) {
        await tab.emulateMedia({ colorScheme });
        const { markup, words, ...page } = await tab.evaluate(examinePage);
        expect(page).toEqual({
          width: screen.viewport.width,
          colorScheme,
          headings: 1,
          intruders: [],
          faint: [],
        });
        expect(words).toMatch(/privileged.*<script>window.ran=1<\/script>.*\\u202e\\u0007/s);
      }
    }
  });

  test("works by keyboard, with scripts off", async () => {
    const tab = await openTab(browser, { ...SCREENS.desk, javaScriptEnabled: false });
    await tab.goto(await printedPage());
    await tab.getByRole("link", { name: "billing" }).press("Enter");
    expect(await tab.locator(":target").innerText()).toContain("billing/all.yaml");

    const line = tab.locator(".line.text.good", { hasText: "-Dflag40=2" });
    expect(await line.innerText()).not.toContain("-Dflag20=");
    await line.locator("summary").first().press("Enter");
    expect(await line.innerText()).toContain("-Dflag20=");
    expect(await line.ariaSnapshot()).toMatch(/added.*insertion/s);
  });
});
