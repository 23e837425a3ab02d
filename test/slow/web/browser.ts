import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { programs } from "../../support/programs.ts";
import { TOKEN } from "../../support/web/stack.ts";

const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
  "--no-proxy-server",
  // No name resolves, so it can reach nothing but loopback.
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

export const SCREENS = {
  desk: { viewport: { width: 1280, height: 800 } },
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
};

export const launch = () =>
  chromium.launch({ executablePath: programs.chromium, args: QUIET, timeout: 100_000 });

/** A tab with cookies of its own. The test fails if its policy is violated, or it loads more than pages. */
export async function openTab(browser, screen = SCREENS.desk) {
  const context = await browser.newContext(screen);
  context.setDefaultTimeout(60_000);
  const [tab, complaints] = [await context.newPage(), []];
  tab.on(
    "console",
    (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()),
  );
  tab.on("request", (request) => !request.isNavigationRequest() && complaints.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(complaints).toEqual([]);
  });
  return Object.assign(tab, { complaints });
}

/** Does what leads to another page, and waits for that. */
export async function turn(tab, action) {
  await Promise.all([tab.waitForEvent("load"), action()]);
}

export const follow = (tab, name) => turn(tab, () => tab.getByRole("link", { name }).first().click());

export async function signIn(tab, token = TOKEN) {
  await tab.getByLabel("API token").fill(token);
  await turn(tab, () => tab.keyboard.press("Enter"));
}

/** Runs in the page. `faint` has each text whose contrast is below WCAG's 4.5 to 1. */
export function examinePage() {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * linear(channels(colour)[i] / 255), 0);
  function behind(element) {
    const box = element.matches("text") && element.parentElement.querySelector("rect");
    const colour = box ? getComputedStyle(box).fill : getComputedStyle(element).backgroundColor;
    return channels(colour)[3] === 0 ? behind(element.parentElement) : colour;
  }
  const faint = [...document.body.querySelectorAll("*")]
    .filter(({ childNodes }) => [...childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .filter((element) => {
      const style = getComputedStyle(element);
      const pair = [element.matches("text") ? style.fill : style.color, behind(element)].map(luminance);
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05) < 4.5;
    })
    .map(({ outerHTML }) => outerHTML);
  const intruders = document.querySelectorAll("script, img, main style, [onerror], [href^=javascript]");
  return {
    width: document.documentElement.scrollWidth,
    colorScheme: luminance(behind(document.body)) < 0.5 ? "dark" : "light",
    headings: document.querySelectorAll("h1").length,
    intruders: [...intruders].map(({ outerHTML }) => outerHTML),
    faint,
    markup: document.documentElement.outerHTML,
    words: document.querySelector("main").textContent,
  };
}
