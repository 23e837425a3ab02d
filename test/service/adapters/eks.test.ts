import { text } from "node:stream/consumers";
import { STSClient } from "@aws-sdk/client-sts";
import { build } from "esbuild";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openOfflineContext } from "../../../cli/offline/context.ts";
import { createClusterClient } from "../../../lib/adapters/cluster/client.ts";
import { signEksToken } from "../../../lib/adapters/cluster/eks/mint.ts";
import { openClusterWriter } from "../../../lib/adapters/cluster/writer.ts";
import { application, stream } from "../../support/fixtures.ts";
import { serve, startForge } from "../../support/repositories.ts";
import { outcomes, startService, tableText } from "../../support/service.ts";
import { applicationSet, clusterSecret } from "../../support/sets.ts";

const ROLE = "arn:aws:iam::111122223333:role/team/deployer";
const OWN = { accessKeyId: "DUMMYKEY", secretAccessKey: "dummy-secret" };
const CONFIG_MAPS = { apiVersion: "v1", plural: "configmaps", namespace: "shop" };
const START = Date.UTC(2030, 0, 1);

const urlIn = (token) => Buffer.from(token.replace(/^k8s-aws-v1\./, ""), "base64url").toString();
const queryIn = (token) => Object.fromEntries(new URL(urlIn(token)).searchParams);
const sign = (clusterName, { endpoint, ...signing }) =>
  signEksToken(clusterName, {
    region: "eu-west-1",
    sha256: new STSClient({ region: "eu-west-1", credentials: OWN }).config.sha256,
    endpoint: new URL(endpoint),
    ...signing,
  });

// Tokens are kept for the whole process, so each test has a cluster of its own.
let clusters = 0;

/** Stand-ins for STS and for a cluster, and an environment with dummy AWS credentials. */
async function start({ region = "eu-west-1" } = {}) {
  const sts = { calls: [], refusal: undefined, sessionSeconds: 900 };
  const { url: stsUrl } = await serve(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    sts.calls.push({ ...form, signedBy: /Credential=(\w+)/.exec(request.headers.authorization)[1] });
    if (sts.refusal) {
      const error = `<Code>${sts.refusal}</Code><Message>CANARY</Message>`;
      return response.writeHead(403).end(`<ErrorResponse><Error>${error}</Error></ErrorResponse>`);
    }
    const credentials = Object.entries({
      AccessKeyId: `ROLEKEY${sts.calls.length}`,
      SecretAccessKey: "role-secret",
      SessionToken: "role/session+token=",
      Expiration: new Date(Date.now() + sts.sessionSeconds * 1000).toISOString(),
    }).map(([name, value]) => `<${name}>${value}</${name}>`);
    const result = `<AssumeRoleResult><Credentials>${credentials.join("")}</Credentials></AssumeRoleResult>`;
    response.end(`<AssumeRoleResponse>${result}</AssumeRoleResponse>`);
  });
  const tokens = [];
  const { url: server } = await serve((request, response) => {
    tokens.push(request.headers.authorization?.replace("Bearer ", ""));
    response.end(JSON.stringify({ metadata: { name: "a" }, status: { clusters: [] } }));
  });
  const environment = {
    AWS_ENDPOINT_URL_STS: stsUrl,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: OWN.accessKeyId,
    AWS_SECRET_ACCESS_KEY: OWN.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SESSION_TOKEN: undefined,
    AWS_PROFILE: undefined,
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  vi.setSystemTime(START);
  const clusterName = `prod-${clusters++}`;
  const access = (aws = {}, more = {}) => ({
    server,
    config: JSON.stringify({ awsAuthConfig: { clusterName, ...aws }, ...more }),
  });
  const read = (...parts) => createClusterClient(access(...parts)).get(CONFIG_MAPS, "a");
  return { sts, tokens, clusterName, access, read };
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

// Printed by `aws eks get-token --cluster-name prod` of aws-cli 1.46.3, with these credentials and this endpoint.
test.each([
  {
    name: "a key",
    credentials: OWN,
    at: "2026-12-26T19:13:30Z",
    want: {
      "X-Amz-Date": "20261226T191330Z",
      "X-Amz-Signature": "1fea1734404229631c8dc6ef1ea45819169b172745bbbee0525fdbfb3323591e",
    },
  },
  {
    name: "a session",
    credentials: { ...OWN, sessionToken: "session/token+with=signs" },
    at: "2026-12-26T19:13:31Z",
    want: {
      "X-Amz-Date": "20261226T191331Z",
      "X-Amz-Security-Token": "session/token+with=signs",
      "X-Amz-Signature": "59cdab38db753808a9bb5768fd64503169e3b580abbc2c61ff71faa12a23729b",
    },
  },
])("the token for $name has the AWS CLI's parameters and signature", async ({ credentials, at, want }) => {
  const token = await sign("prod", { credentials, endpoint: "http://127.0.0.1:1", at: new Date(at) });
  expect(token).toMatch(/^k8s-aws-v1\.[\w-]+$/);
  // The authenticator refuses a query with a bare semicolon.
  expect(urlIn(token)).toContain("host%3Bx-k8s-aws-id");
  expect(queryIn(token)).toEqual({
    Action: "GetCallerIdentity",
    Version: "2011-06-15",
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-Credential": "DUMMYKEY/20261226/eu-west-1/sts/aws4_request",
    "X-Amz-Expires": "60",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
    ...want,
  });
});

test.each([
  ["eu-west-1", "https://sts.eu-west-1.amazonaws.com"],
  ["cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn"],
])(
  "without a role, it signs as itself for the public STS of %s, and calls nobody",
  async (region, endpoint) => {
    const { sts, tokens, clusterName, read } = await start({ region });
    await read({ roleARN: "" }, { bearerToken: "unused" });
    const want = await sign(clusterName, { credentials: OWN, region, endpoint, at: new Date(START) });
    expect([tokens, sts.calls]).toEqual([[want], []]);
  },
);

test("readers and writers share one session of a role, which signs their token", async () => {
  const { sts, tokens, clusterName, access, read } = await start();
  const writer = openClusterWriter(access({ roleARN: ROLE }));
  await Promise.all([read({ roleARN: ROLE }), writer.apply(CONFIG_MAPS, "a", {})]);
  expect(sts.calls).toMatchObject([
    { Action: "AssumeRole", RoleArn: ROLE, RoleSessionName: "driftgate", signedBy: OWN.accessKeyId },
  ]);
  const want = await sign(clusterName, {
    credentials: {
      accessKeyId: "ROLEKEY1",
      secretAccessKey: "role-secret",
      sessionToken: "role/session+token=",
    },
    endpoint: "https://sts.eu-west-1.amazonaws.com",
    at: new Date(START),
  });
  expect(tokens).toEqual([want, want]);
});

test("a token serves one cluster name and one role", async () => {
  const { tokens, clusterName, read } = await start();
  for (const aws of [{}, { clusterName: `${clusterName}-eu` }, { roleARN: ROLE }, { roleARN: `${ROLE}2` }])
    await read(aws);
  expect(new Set(tokens).size).toBe(4);
});

test.each([
  { name: "it expires", sessionSeconds: 3600, keptSeconds: 840 },
  { name: "its credentials do", sessionSeconds: 300, keptSeconds: 240 },
])("a token is renewed a minute before $name", async ({ sessionSeconds, keptSeconds }) => {
  const { sts, tokens, access } = await start();
  sts.sessionSeconds = sessionSeconds;
  const reader = createClusterClient(access({ roleARN: ROLE }));
  for (const seconds of [0, keptSeconds - 1, keptSeconds]) {
    vi.setSystemTime(START + seconds * 1000);
    await reader.get(CONFIG_MAPS, "a");
  }
  const keys = tokens.map((token) => queryIn(token)["X-Amz-Credential"].split("/")[0]);
  expect(keys).toEqual(["ROLEKEY1", "ROLEKEY1", "ROLEKEY2"]);
});

test.each([
  [
    "AccessDenied",
    "access is denied; list it in the stack's ClusterRoleArns, and let it trust the worker's role",
  ],
  ["InvalidClientTokenId", "the call to STS failed (InvalidClientTokenId)"],
])("after %s the cluster is not asked, and the next request tries again", async (refusal, cause) => {
  const { sts, tokens, read } = await start();
  sts.refusal = refusal;
  await expect(read({ roleARN: ROLE })).rejects.toMatchObject({
    kind: "unavailable",
    message: `awsAuthConfig: ${ROLE} could not be assumed: ${cause}`,
  });
  expect(tokens).toEqual([]);
  sts.refusal = undefined;
  await read({ roleARN: ROLE });
  expect(tokens).toHaveLength(1);
});

test("without an AWS region, the failure says so", async () => {
  const { read } = await start({ region: "" });
  await expect(read()).rejects.toThrow("driftgate has no AWS region or credentials here");
});

describe("who can spend the AWS identity", () => {
  /** A root that renders a set, which reads its decisions from the cluster `eks`. */
  async function startFleet() {
    const world = await start();
    const [repository, service] = [await (await startForge()).repository(), await startService()];
    const secret = (name) => clusterSecret(name, {}, { ...world.access({ roleARN: ROLE }), name: "eks" });
    const settings = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "placements", namespace: "argocd" },
      data: {
        apiVersion: "example.test/v1",
        kind: "placements",
        matchKey: "name",
        "driftgate.cluster": "eks",
      },
    };
    const set = applicationSet([{ clusterDecisionResource: { configMapRef: "placements", name: "a" } }]);
    const destination = { name: "in-cluster", namespace: "argocd" };
    const root = application("root", { repoURL: repository.url, path: "root" }, { destination });
    async function register({ rendered, direct }) {
      await repository.commit({ "root/all.yaml": stream(set, ...rendered) });
      const run = await service.register(root, settings, ...direct);
      expect(outcomes(run).root).toBe("planned");
      await service.tick();
    }
    return { ...world, service, secret, register };
  }

  test("a directly registered Secret can, and its token is neither stored nor logged", async () => {
    const { sts, tokens, service, secret, register } = await startFleet();
    await register({ rendered: [], direct: [secret("eks")] });
    expect([sts.calls.length, queryIn(tokens[0]).Action]).toEqual([1, "GetCallerIdentity"]);
    expect((await tableText(service.table)) + JSON.stringify(service.logs)).not.toContain("k8s-aws-v1");
  });

  test.each([
    ["for a host that is allowed", "other"],
    ["with the name of a direct one", "eks"],
  ])("a rendered Secret %s cannot", async (_, name) => {
    const { sts, tokens, access, secret, register } = await startFleet();
    const { server } = access();
    // It allows the host, and has no credentials.
    const direct = clusterSecret(name, {}, { server: name === "eks" ? server : `${server}/other` });
    await register({ rendered: [secret("eks")], direct: [direct] });
    expect([sts.calls, new Set(tokens)]).toEqual([[], new Set([undefined])]);
  });

  test("a file that is given to the CLI cannot", async () => {
    const { access } = await start();
    expect(() => openOfflineContext([], {}).ports.remote.openCluster(access())).toThrow(
      "only the service uses it",
    );
  });
});

test("the worker loads the STS client on demand, and admission has none of this", async () => {
  const inputsOf = async (name) => {
    const entryPoints = [`functions/${name}/index.ts`];
    const options = { bundle: true, platform: "node", format: "esm", packages: "external" };
    return (await build({ ...options, entryPoints, write: false, metafile: true })).metafile.inputs;
  };
  const importsOf = (inputs, pattern) =>
    Object.entries(inputs).flatMap(([file, { imports }]) =>
      imports.filter(({ path }) => pattern.test(path)).map(({ kind }) => [file, kind]),
    );
  const [worker, admission] = [await inputsOf("worker"), await inputsOf("admission")];
  expect(importsOf(worker, /client-sts/)).toEqual([["lib/adapters/cluster/eks/mint.ts", "import-statement"]]);
  expect(importsOf(worker, /eks\/mint/)).toEqual([["lib/adapters/cluster/eks/tokens.ts", "dynamic-import"]]);
  expect(importsOf(admission, /client-sts|signature-v4|\/eks\//)).toEqual([]);
});
