import { expect, onTestFinished, test } from "vitest";
import { PAGES } from "../../../functions/api/pages/routes.ts";
import { startService } from "../../support/service.ts";
import { startApi } from "../../support/web/stack.ts";
import { visitorOf, wordsOf } from "../../support/web/visitor.ts";

async function start() {
  const service = await startService();
  return { service, ...(await visitorOf(service.ports)) };
}

test("without a session of its own making, every page asks for the token, and the table is not read", async () => {
  const { service, send, cookie } = await start();
  const later = cookie.replace("=", "=9");
  for (const cookies of [[], [later], [cookie.slice(0, -1)], ["driftgate-session=token"], [`x${cookie}`]])
    for (const page of Object.keys(PAGES)) {
      const reply = await send("GET", page, { cookies, headers: { authorization: "Bearer token" } });
      expect([reply.statusCode, wordsOf(reply)]).toEqual([401, expect.stringContaining("Sign in")]);
    }
  expect(service.table.calls).toEqual([]);
});

test("the root and the pages' folder lead to the fleet, through the gateway and under any base path", async () => {
  const api = await startApi();
  onTestFinished(api.stop);
  for (const path of ["/", "/ui", "/ui/"]) {
    const { status, headers } = await fetch(api.url + path, { redirect: "manual" });
    const target = new URL(headers.get("location"), `https://example.test/base${path}`);
    expect([status, target.pathname], path).toEqual([303, "/base/ui/fleet"]);
  }
});

test("a session opens neither the API nor a plan's link", async () => {
  const { get, send, cookie } = await start();
  expect((await get("fleet")).statusCode).toBe(200);
  expect((await get("/api/status")).statusCode).toBe(401);
  const headers = { authorization: `Bearer ${cookie.split("=")[1]}` };
  expect((await send("GET", "/api/status", { headers })).statusCode).toBe(401);
  expect((await get(`/plans/${"0".repeat(32)}`)).statusCode).toBe(403);
});

test.each([
  { name: "lasts 11 hours", change: ({ service }) => service.wait(11 * 3600), status: 200 },
  { name: "ends after 12", change: ({ service }) => service.wait(12 * 3600 + 1), status: 401 },
  { name: "ends with a new API token", change: ({ secrets }) => (secrets.apiToken = "new"), status: 401 },
  { name: "ends with a new link key", change: ({ secrets }) => (secrets.linkKey = "new"), status: 401 },
])("a session $name", async ({ change, status }) => {
  const visitor = await start();
  change(visitor);
  expect((await visitor.get("fleet")).statusCode).toBe(status);
});

test("signing in leads back to the page that was asked for, and never to another site", async () => {
  const { signIn } = await start();
  expect((await signIn("history?application=argocd/shop")).headers.location).toBe(
    "history?application=argocd/shop",
  );
  expect((await signIn("fleet?next=//other.test%0D%0Aa:b")).headers.location).toBe(
    "fleet?next=//other.test%0D%0Aa%3Ab",
  );
  for (const path of ["/ui///other.test", "/ui/https://other.test", "/ui/%5Cother.test", "/ui/constructor"]) {
    const { statusCode, cookies, headers } = await signIn(path);
    expect([statusCode, cookies, headers.location]).toEqual([404, undefined, undefined]);
  }
});

test.each([
  { headers: { "sec-fetch-site": "same-origin", origin: "https://proxy.test" }, status: 303 },
  { headers: { "sec-fetch-site": "same-site" }, status: 403 },
  { headers: { "sec-fetch-site": "cross-site" }, status: 403 },
  { headers: { origin: "https://driftgate.example.test" }, status: 303 },
  { headers: { origin: "https://other.test" }, status: 403 },
  { headers: { origin: "null" }, status: 403 },
])("a form with $headers gets $status", async ({ headers, status }) => {
  const { signIn } = await start();
  for (const page of ["fleet", "sign-out"]) {
    const { statusCode, cookies } = await signIn(page, headers);
    expect([statusCode, !!cookies]).toEqual([status, status === 303]);
  }
});

test("a GET does not sign out", async () => {
  const { statusCode, cookies } = await (await start()).get("sign-out");
  expect([statusCode, cookies]).toEqual([405, undefined]);
});
