import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { createApiHandler } from "../../../functions/api/handler.ts";
import { totalsOf } from "../../../lib/plan/model/plan.ts";
import { keepPlan } from "../../../lib/service/forge/plans.ts";
import { startService } from "../../support/service.ts";

const updated = (name, value) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  namespace: "shop",
  name,
  action: "update",
  changes: [
    {
      path: "data.a",
      steps: [],
      type: "change",
      lines: ["@@ -1 +1 @@", "-old", ...value.split("\n").map((line) => `+${line}`)],
    },
  ],
});

async function start() {
  const service = await startService();
  const handler = createApiHandler({ ...service.ports, apiToken: async () => "token" });
  return {
    service,
    keep(resources = [updated("settings", "<script>")]) {
      const applications = [
        { namespace: "argocd", name: "shop", outcome: "planned", resources, unchanged: 0, unsatisfied: [] },
      ];
      const plan = { base: "a", head: "b", applications, ...totalsOf(applications), unread: [], notes: [] };
      return keepPlan(service.ports, plan, { repository: "https://git.example.test/a", pullRequest: 7 });
    },
    get(address, headers = {}) {
      const url = new URL(address, service.ports.publicUrl);
      return handler({
        rawPath: url.pathname,
        queryStringParameters: Object.fromEntries(url.searchParams),
        headers,
        requestContext: { http: { method: "GET" } },
      });
    },
  };
}

test("a link opens its plan as inert text or as JSON, and the API needs its token", async () => {
  const { keep, get } = await start();
  const { id, url } = await keep();
  expect(await get(url)).toMatchObject({
    statusCode: 200,
    body: expect.stringContaining("<script>"),
    headers: {
      "content-type": "text/plain; charset=utf-8",
      "x-content-type-options": "nosniff",
      "content-security-policy": expect.stringContaining("default-src 'none'"),
    },
  });
  const asJson = JSON.parse((await get(`${url}&format=json`)).body);
  expect(asJson).toMatchObject({ id, pullRequest: 7, summary: { update: 1 } });
  expect((await get(`${url}&format=pdf`)).statusCode).toBe(400);

  const bearer = { authorization: "Bearer token" };
  expect(JSON.parse((await get(`/api/plans/${id}`, bearer)).body)).toEqual(asJson);
  expect((await get(`/api/plans/${"0".repeat(32)}`, bearer)).statusCode).toBe(404);
  expect((await get(url.replace("/plans", "/api/plans"))).statusCode).toBe(401);
});

test("a changed link opens nothing, and the table is not asked", async () => {
  const { service, keep, get } = await start();
  const [{ id, url }, other] = [await keep(), await keep()];
  const calls = service.table.calls.length;
  for (const changed of [
    url.replace(id, other.id),
    url.replace("expires=", "expires=9"),
    url.slice(0, -1),
    url.replace(/&signature=.*/, ""),
    url.replace(/\?.*/, ""),
  ])
    expect((await get(changed)).statusCode).toBe(403);
  expect(service.table.calls.length).toBe(calls);
});

test("a plan and its link last 30 days", async () => {
  const { service, keep, get } = await start();
  const { id, url } = await keep();
  service.wait(29 * 86_400);
  expect((await get(url)).statusCode).toBe(200);
  service.wait(2 * 86_400);
  expect((await get(url)).statusCode).toBe(410);
  expect((await get(`/api/plans/${id}`, { authorization: "Bearer token" })).statusCode).toBe(404);
});

test("a plan beyond Lambda's reply comes in pages, with nothing left out", async () => {
  const { keep, get } = await start();
  const text = () =>
    randomBytes(10_000)
      .toString("hex")
      .replace(/.{100}/g, '$&"\n');
  const resources = Array.from({ length: 320 }, (_, i) => updated(`map-${i}`, text()));
  const { url } = await keep(resources);
  async function pages(format, nextOf) {
    const bodies = [];
    for (let offset = 0; offset !== undefined; offset = nextOf(bodies.at(-1))) {
      const reply = await get(`${url}&format=${format}&offset=${offset}`);
      expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(6_000_000);
      bodies.push(reply.body);
    }
    expect(bodies.length).toBeGreaterThan(1);
    return bodies;
  }
  const asJson = await pages("json", (body) => JSON.parse(body).nextOffset);
  expect(asJson.flatMap((body) => JSON.parse(body).applications[0].resources)).toEqual(resources);
  const asText = await pages("text", (body) => /&offset=(\d+)\n$/.exec(body)?.[1]);
  expect(asText.join("").match(/shop\/map-\d+/g)).toHaveLength(320);
});
