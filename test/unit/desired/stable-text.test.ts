import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { stableText } from "../../../lib/desired/objects/stable-text.ts";
import { markUnstable } from "../../../lib/desired/objects/unstable.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { diffObjects } from "../../../lib/plan/objects/diff-objects.ts";
import { rendered } from "../../support/diff.ts";

const bytes = (seed, length) => createHash("sha512").update(`${seed}`).digest().subarray(0, length);
const hex = (seed, length) => bytes(seed, 32).toString("hex").slice(0, length);
const pem = (seed) => `${bytes(seed, 48).toString("base64")}\n`.repeat(2 + (seed % 3));

test.each([
  ["host=a\nsalt=*\n", (n) => `host=a\nsalt=${hex(n, 5)}\n`],
  ["1-*", (n) => `1-${hex(n, 5)}`],
  ["pg://u:*@h/db", (n) => `pg://u:${bytes(n, 16).toString("base64")}@h/db`],
  ['{"a":"*","b":1}', (n) => `{"a":"${bytes(n, 20 + (n % 5)).toString("base64")}","b":1}`],
  ["key: *", (n) => `key: k${bytes(n, 16).toString("base64url")}k`],
  ["id=*", (n) => `id=${hex(n, 8)}-0000-4000-${hex(n % 3, 4)}-${hex(n, 12)}`],
  ["at *", (n) => `at 2026-01-0${1 + (Math.floor(n / 50) % 9)} 10:00:00.${n} +0000 UTC m=+0.${n}`],
  ["a\n*\nb", (n) => `a\n-----BEGIN KEY-----\n${pem(n)}-----END KEY-----\nb`],
  ["a=* b", (n) => `a=${hex(n, 6)}${" ,;"[n % 3].repeat(n % 4)}${hex(-n - 1, 6)} b`],
  ["*", (n) => ["a,b,c", "b,a,c", "b,c,a"][n % 3]],
])("%j is what stays, however the random values fall", (marked, text) => {
  const results = Array.from({ length: 200 }, (_, n) => stableText(text(2 * n), text(2 * n + 1), "*"));
  expect([...new Set(results)]).toEqual([marked]);
});

test("a real change beside a random value is an update", async () => {
  const configMap = (host, seed) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "a" },
    data: { "app.ini": `host=${host}\nsalt=${hex(seed, 5)}\n` },
  });
  const render = (host, seed) =>
    markUnstable(rendered(configMap(host, seed)), rendered(configMap(host, seed + 1)));
  const diff = async (next) => (await diffObjects(render("old", 0), next, { kindOf: createCatalog([]) }))[0];
  expect((await diff(render("old", 2))).action).toBe("same");
  expect((await diff(render("new", 2))).changes).toMatchObject([
    { lines: ["@@ -1,2 +1,2 @@", "-host=old", "+host=new", " salt=(differs on every render)"] },
  ]);
  // The guard ignores these paths.
  expect(render("old", 0)[0].unstable).toEqual([["data", "app.ini"]]);
});
