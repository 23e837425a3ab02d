import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { callPlugin } from "../../../lib/adapters/remote-inputs.ts";
import { pluginGenerator } from "../../../lib/argo/appset/generators/plugin.ts";
import { CANARY, contextWith, failureOf } from "../../support/remote-generators.ts";
import { serve } from "../../support/repositories.ts";

const SPEC = {
  configMapRef: { name: "tenants" },
  input: { parameters: { tier: "gold", id: 2n ** 60n + 1n } },
};
const secrets = { "argocd-secret": { "plugin.token": `${CANARY}\n` }, own: { key: "another" } };

const contextFor = (settings, more = {}) =>
  contextWith({ secrets, configMaps: { tenants: { token: "$plugin.token", ...settings } }, ...more });

async function startPlugin(body, status = 200) {
  const requests = [];
  const { url } = await serve(async (request, response) => {
    requests.push({
      method: request.method,
      url: request.url,
      ...request.headers,
      body: await text(request),
    });
    response.writeHead(status).end(body);
  });
  return { baseUrl: `${url}/tenants/`, requests };
}

const REPLY =
  '{"output": {"parameters": [{"name": "b", "db": {"ports": [5432]}}, {"id": 9007199254740993}]}}';

test("the plugin gets the set's name and input, and its objects become rows", async () => {
  const { baseUrl, requests } = await startPlugin(REPLY);
  const generator = { input: { parameters: { tier: "gold", id: 2 ** 60 } } };
  expect(await pluginGenerator.generate(SPEC, contextFor({ baseUrl }))).toEqual([
    { name: "b", db: { ports: [5432] }, generator },
    { id: 2 ** 53, generator },
  ]);
  const body =
    '{"applicationSetName":"previews","input":{"parameters":{"tier":"gold","id":1152921504606846977}}}';
  expect(requests).toMatchObject([
    {
      method: "POST",
      url: "/tenants/api/v1/getparams.execute",
      authorization: `Bearer ${CANARY}`,
      "content-type": "application/json",
      // Simple servers cannot read a chunked body.
      "content-length": `${body.length}`,
      body,
    },
  ]);
});

test("without goTemplate, rows are flat", async () => {
  const { baseUrl } = await startPlugin(REPLY);
  const [row] = await pluginGenerator.generate(SPEC, contextFor({ baseUrl }, { goTemplate: false }));
  expect(row).toEqual({ name: "b", "db.ports.0": "5432" });
});

test.each([
  ["$plugin.token", "argocd-secret", "plugin.token"],
  ["$own:key", "own", "key"],
])("the token %s is asked for under the URL that endpoints names", async (token, name, key) => {
  const { baseUrl } = await startPlugin(REPLY);
  const secret = vi.fn(async () => "a-token");
  const context = contextFor({ baseUrl, token }, { secret });
  await pluginGenerator.generate(SPEC, context);
  const url = baseUrl.slice(0, -1);
  expect(pluginGenerator.endpoints(SPEC, context.inputs)).toEqual([{ url, secrets: [name] }]);
  expect(secret.mock.calls).toEqual([[name, key, url]]);
});

test.each(["[]", "null"])("the parameters %s are no rows", async (list) => {
  const { baseUrl } = await startPlugin(`{"output": {"parameters": ${list}}}`);
  expect(await pluginGenerator.generate(SPEC, contextFor({ baseUrl }))).toEqual([]);
});

test.each([
  [403, `bad token ${CANARY}`, "HTTP 403: the plugin refuses the token"],
  [500, REPLY, "HTTP 500"],
  [204, "", "not valid JSON"],
  [200, `Bearer ${CANARY}`, "not valid JSON"],
  [200, `{"${CANARY}": 1}`, "unexpected reply: output: "],
  [200, '{"output": {}}', "unexpected reply: output.parameters: "],
  [200, `{"output": {"parameters": ["${CANARY}"]}}`, "output.parameters[0]: expected a map"],
  [200, `${"[".repeat(300)}${"]".repeat(300)}`, "nesting exceeds"],
])("a faulty reply is a Failure that quotes nothing: %#", async (status, body, want) => {
  const { baseUrl } = await startPlugin(body, status);
  const failure = await failureOf(pluginGenerator.generate(SPEC, contextFor({ baseUrl })));
  expect(failure).toContain(`unavailable: ${baseUrl}api/v1/getparams.execute: `);
  expect(failure).toContain(want);
});

test.each([
  [{ baseUrl: "" }, 'ConfigMap "tenants" needs the key baseUrl'],
  [{ baseUrl: "file:///tenants" }, "baseUrl: expected an http(s) URL"],
  [{ token: CANARY }, "token must be $KEY"],
  [{ requestTimeout: "30s" }, "requestTimeout must be a whole number of seconds"],
  [{ baseUrl: "https://plugin.example.test" }, "is not allowed"],
])("the settings %j stop it before any request", async (settings, want) => {
  const callPlugin = vi.fn();
  const context = contextFor({ baseUrl: "http://127.0.0.1:1", ...settings }, { callPlugin });
  expect(await failureOf(pluginGenerator.generate(SPEC, context))).toContain(want);
  expect(callPlugin).not.toHaveBeenCalled();
});

test.each([
  [undefined, 30],
  ["0", 30],
  ["60", 60],
  ["9999", 300],
])("requestTimeout %s allows %i s", async (requestTimeout, timeoutSeconds) => {
  const callPlugin = vi.fn(async () => []);
  await pluginGenerator.generate(
    SPEC,
    contextFor({ baseUrl: "http://127.0.0.1:1", requestTimeout }, { callPlugin }),
  );
  expect(callPlugin.mock.calls).toMatchObject([[{ timeoutSeconds }]]);
});

test("a plugin that never answers runs out of time", async () => {
  const { url } = await serve(() => {});
  const call = { baseUrl: url, token: CANARY, timeoutSeconds: 0.05, setName: "a", parameters: {} };
  expect(await failureOf(callPlugin(call))).toContain("no full answer within 0.05 s");
});
