import { generateKeyPairSync, verify } from "node:crypto";
import { expect, test } from "vitest";
import {
  createGithubAppTokens,
  githubAppApi,
  githubAppToken,
} from "../../../lib/adapters/forges/github-app.ts";
import { CANARY, failureOf } from "../../support/remote-generators.ts";
import { serve } from "../../support/repositories.ts";

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const [KEY, OTHER_KEY] = [newKey(), newKey()];
const pem = ({ privateKey }, type = "pkcs1") => privateKey.export({ type, format: "pem" });
const INSTALLATIONS = { shop: 11, bank: 22, farm: 33 };
const MINUTE = 60_000;

function isAppJwt(authorization, milliseconds) {
  const [header, claims, signature] = authorization.replace(/^Bearer /, "").split(".");
  const [{ alg }, { iss, iat, exp }] = [header, claims].map((part) =>
    JSON.parse(Buffer.from(part, "base64url")),
  );
  const now = milliseconds / 1000;
  const signed = verify(
    "sha256",
    Buffer.from(`${header}.${claims}`),
    KEY.publicKey,
    Buffer.from(signature, "base64url"),
  );
  return signed && alg === "RS256" && iss === "7" && iat <= now && now < exp && exp <= now + 600;
}

/** GitHub's two routes for an App. Tokens are named `INSTALLATION-SERIAL`. */
async function start(capacity?) {
  const github = { now: Date.now(), requests: [], intercept: undefined };
  let serial = 0;
  function route({ method, url, headers }) {
    if (!isAppJwt(headers.authorization, github.now)) return [401, { message: headers.authorization }];
    if (url.includes("/uncovered/")) return [404, {}];
    const owner = /^GET \/api\/v3\/repos\/(\w+)\/\w+\/installation$/.exec(`${method} ${url}`)?.[1];
    if (INSTALLATIONS[owner]) return [200, { id: INSTALLATIONS[owner] }];
    const id = /^POST \/api\/v3\/app\/installations\/(\d+)\/access_tokens$/.exec(`${method} ${url}`)?.[1];
    if (!Object.values(INSTALLATIONS).includes(Number(id))) return [404, {}];
    const expires_at = new Date(github.now + 60 * MINUTE).toISOString().replace(/\.\d+/, "");
    return [201, { token: `${id}-${++serial}`, expires_at }];
  }
  const { url } = await serve((request, response) => {
    github.requests.push(request.url);
    const [status, body] = github.intercept ?? route(request);
    response.writeHead(status).end(JSON.stringify(body));
  });
  const data = {
    githubAppID: "7",
    githubAppPrivateKey: pem(KEY),
    githubAppEnterpriseBaseUrl: `${url}/api/v3/`,
  };
  const tokens = createGithubAppTokens({ now: () => github.now, sleep: async () => {} }, capacity);
  const token = (changes = {}, path = "shop/deploy.git") => tokens({ ...data, ...changes }, `${url}/${path}`);
  return { github, token, data, url };
}

test.each([
  { url: "https://github.com/shop/deploy", want: "https://api.github.com" },
  { url: "ssh://git@ssh.github.com:443/shop/deploy.git", want: "https://api.github.com" },
  { url: "https://github.com.example.test/shop/deploy", want: "https://github.com.example.test/api/v3" },
  { url: "https://git.example.test:8443/shop/deploy", want: "https://git.example.test:8443/api/v3" },
  {
    url: "https://github.com/shop/deploy",
    base: "https://api.example.test/\n",
    want: "https://api.example.test",
  },
])("the API for $url is $want", ({ url, base = "", want }) => {
  expect(githubAppApi({ githubAppEnterpriseBaseUrl: base }, url)).toBe(want);
});

test("a stated installation needs one request, and an SSH URL will do", async () => {
  const { github, data } = await start();
  const stated = { ...data, githubAppInstallationID: "22\n" };
  expect(await githubAppToken(stated, "git@127.0.0.1:shop/deploy.git")).toBe("22-1");
  expect(github.requests).toHaveLength(1);
});

test.each([
  { name: "is absent", changes: {} },
  { name: "is 0", changes: { githubAppInstallationID: "0" } },
  { name: "is absent, with a PKCS #8 key", changes: { githubAppPrivateKey: pem(KEY, "pkcs8") } },
  { name: "is absent, as is the base URL", changes: { githubAppEnterpriseBaseUrl: "" } },
])("the installation is looked up if it $name", async ({ changes }) => {
  const { token } = await start();
  expect([await token(changes), await token(changes, "bank/deploy")]).toEqual(["11-1", "22-2"]);
});

test("one token serves an owner's repositories, at once too, until shortly before it expires", async () => {
  const { github, token } = await start();
  expect(await Promise.all([token(), token({}, "shop/other")])).toEqual(["11-1", "11-1"]);
  github.now += 54 * MINUTE;
  expect([await token(), github.requests.length]).toEqual(["11-1", 2]);
  github.now += 2 * MINUTE;
  expect(await token()).toBe("11-2");
});

test("a repository that the installation lacks does not fail the owner's others", async () => {
  const { token } = await start();
  const results = await Promise.allSettled([token({}, "shop/uncovered"), token()]);
  expect(results).toMatchObject([{ status: "rejected" }, { value: "11-1" }]);
});

test("a full cache drops the token that was used longest ago", async () => {
  const { token } = await start(2);
  const tokens = [];
  for (const owner of ["shop", "bank", "shop", "farm", "shop", "bank"])
    tokens.push(await token({}, `${owner}/a`));
  expect(tokens).toEqual(["11-1", "22-2", "11-1", "33-3", "11-1", "22-4"]);
});

test("a cached token is not given for another key, and a failure is not cached", async () => {
  const { github, token } = await start();
  github.intercept = [500, {}];
  await expect(token()).rejects.toThrow("HTTP 500");
  github.intercept = undefined;
  expect(await token()).toBe("11-1");
  await expect(token({ githubAppPrivateKey: pem(OTHER_KEY) })).rejects.toThrow("HTTP 401");
});

test.each([
  { changes: { githubAppID: CANARY }, says: "githubAppID must be" },
  { changes: { githubAppID: "8" }, says: "does not accept githubAppID" },
  { changes: { githubAppInstallationID: CANARY }, says: "githubAppInstallationID must be" },
  { changes: { githubAppInstallationID: "99" }, says: "no such installation" },
  { changes: { githubAppPrivateKey: CANARY }, says: "must be an RSA private key" },
  { changes: { githubAppPrivateKey: pem(generateKeyPairSync("ed25519"), "pkcs8") }, says: "must be an RSA" },
  { changes: { githubAppEnterpriseBaseUrl: CANARY }, says: "must be an http(s) URL" },
  { path: "nobody/deploy", says: "not installed on this repository" },
  { path: "shop", says: "OWNER/NAME" },
  { intercept: [403, { message: CANARY }], says: "suspended" },
  { intercept: [403, { message: "API rate limit exceeded" }], says: "rate limited" },
  { changes: { githubAppInstallationID: "11" }, intercept: [201, { token: CANARY }], says: "expires_at" },
])("unavailable, without key or token: $says", async ({ changes, path, intercept, says }) => {
  const { github, token } = await start();
  github.intercept = intercept;
  const failure = await failureOf(token(changes, path));
  expect(failure).toMatch(/^unavailable: /);
  expect(failure).toContain(says);
  expect(failure).not.toMatch(/eyJ|BEGIN/);
});
