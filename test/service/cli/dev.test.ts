import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { offers, takes } from "../../support/dependencies.ts";
import { CLI, SECRETS, startDev } from "../../support/dev.ts";
import { application, argoSecret, configMap, review } from "../../support/fixtures.ts";
import { eventually, run } from "../../support/processes.ts";
import { serve, startForge, temporaryFolder } from "../../support/repositories.ts";

async function start(options) {
  const dev = await startDev(options);
  onTestFinished(() => dev.stop());
  return dev;
}

async function startWithShop() {
  const [data, forge] = [temporaryFolder(), await startForge()];
  const repository = await forge.repository();
  const release = (version) =>
    repository.commit({ "shop/settings.yaml": configMap("settings", { version: `${version}` }) });
  await release(0);
  const dev = await start({ data });
  await dev.register(application("shop", { repoURL: repository.url, path: "shop" }));
  return { data, forge, repository, release, dev };
}

const admission = async (dev, cluster, token, body) =>
  dev.send("POST", `/admission/${encodeURIComponent(cluster)}/${token}/validate?timeout=30s`, {
    body: JSON.stringify(body),
  });

test("a kill after the reply loses nothing", async () => {
  const { data, forge, repository, release, dev } = await startWithShop();
  const token = await dev.token();
  const commit = await release(1);

  // Git hangs, so the reply is a 202 and the worker dies in mid-run, holding the lease.
  const askedGit = new Promise((asked) => {
    forge.intercept = () => new Promise(() => asked());
  });
  const [reply] = await Promise.all([dev.deliver(repository), askedGit]);
  expect(reply.status).toBe(202);
  expect((await dev.api("GET", `/runs/${reply.body.id}`)).body.state).toBe("running");
  await dev.stop("SIGKILL");

  forge.intercept = undefined;
  const restarted = await start({ data });
  const ended = await restarted.ended(reply.body.id);
  expect(ended).toMatchObject({
    state: "done",
    patches: [{ name: "shop", patch: { status: { sync: { revision: commit } } } }],
  });
  const drift = review(configMap("settings", { version: "1" }), configMap("settings", { version: "2" }));
  expect((await admission(restarted, "in-cluster", token, drift)).body.response.status.message).toContain(
    commit.slice(0, 12),
  );
});

test("a review of a source wakes the worker through the queue", async () => {
  const { repository, dev } = await startWithShop();
  const source = (data) => configMap("source", data, { annotations: offers("host", "data.host") });
  const consumer = configMap("consumer", {}, { annotations: takes("host", ["data.host"]) });
  await repository.commit({ "shop/source.yaml": source({}), "shop/consumer.yaml": consumer });
  await dev.ended((await dev.deliver(repository)).body.id);
  expect((await dev.status("shop")).dependency.unsatisfied).toHaveLength(1);

  await admission(dev, "in-cluster", await dev.token(), review(source({}), source({ host: "a" })));
  await eventually("the run that it caused", () => dev.output().includes('"trigger":"inputs"'));
  expect((await dev.status("shop")).dependency.unsatisfied).toEqual([]);
});

test("a push that no webhook announced is found at the next start", async () => {
  const { data, release, dev } = await startWithShop();
  expect(await dev.stop("SIGTERM")).toBe(0);
  const commit = await release(1);
  const restarted = await start({ data });
  await eventually("the commit", async () => (await restarted.status("shop")).sync.revision === commit);
  expect((await restarted.api("GET", "/applications/shop/history")).body.history).toHaveLength(2);
});

test("repeated, late and concurrent deliveries never move the revision backwards", async () => {
  const { repository, release, dev } = await startWithShop();
  const commits = [(await dev.status("shop")).sync.revision];
  const [replies, seen] = [[], []];
  let watching = true;
  const watcher = (async () => {
    while (watching) seen.push((await dev.status("shop")).sync.revision);
  })();

  for (let version = 1; version <= 5; version++) {
    commits.push(await release(version));
    // Every delivery so far comes again, oldest last.
    for (const after of commits.toReversed()) replies.push(dev.deliver(repository, { after }));
    await eventually("the new revision", () => seen.includes(commits.at(-1)));
  }
  const runs = await Promise.all((await Promise.all(replies)).map(({ body }) => dev.ended(body.id)));
  watching = false;
  await watcher;

  const order = seen.map((commit) => commits.indexOf(commit));
  expect(order).toEqual(order.toSorted());
  expect(runs.map(({ state }) => state)).toEqual(runs.map(() => "done"));
  expect((await dev.status("shop")).sync.revision).toBe(commits.at(-1));
});

test("a cluster whose name holds slashes gets tokens and reviews", async () => {
  const name = "arn:aws:eks:eu-west-1:000000000000:cluster/prod";
  const dev = await start({ data: temporaryFolder() });
  await dev.register(
    argoSecret("cluster", "prod", { name, server: "https://prod.example.test", config: "{}" }),
  );
  const [token, body] = [await dev.token(name), review(undefined, configMap("any"))];
  expect(await admission(dev, name, token, body)).toMatchObject({
    status: 200,
    body: { response: { allowed: true } },
  });
  expect((await admission(dev, "in-cluster", token, body)).status).toBe(401);
});

test("the gateway answers as API Gateway does", async () => {
  const dev = await start({ data: temporaryFolder() });
  expect(await dev.send("GET", "/healthz")).toMatchObject({ status: 200 });
  expect(await dev.send("GET", "/nowhere")).toMatchObject({ status: 404, body: { message: "Not Found" } });
  expect(await dev.send("GET", "/api/%zz")).toMatchObject({ status: 400 });
  expect(await dev.send("POST", "/git", { body: Buffer.alloc(7 << 20) })).toMatchObject({ status: 413 });
});

test("secrets that are not given are made, printed, and kept for their owner alone", async () => {
  const data = temporaryFolder();
  const printed = async (dev) =>
    (await eventually("the token", () => /DRIFTGATE_API_TOKEN=(\w{48})\n/.exec(dev.output())))[1];
  const first = await start({ data, env: {} });
  const token = await printed(first);
  expect(
    (await first.send("GET", "/api/applications/none", { headers: { authorization: `Bearer ${token}` } }))
      .status,
  ).toBe(404);
  await first.stop();
  expect(await printed(await start({ data, env: {} }))).toBe(token);
  expect(statSync(join(data, "secrets.json")).mode & 0o077).toBe(0);
});

test("what stops dev from starting is said in one line, with exit 2", async () => {
  const [data, taken] = [temporaryFolder(), new URL((await serve(() => {})).url).port];
  await start({ data });
  const cases = [
    [["--port", "0", "--data", data], /^driftgate: .* is in use by another driftgate dev\n$/],
    [["--port", taken, "--data", temporaryFolder()], /^driftgate: port \d+ is in use/],
    [["--port", "0", "--data", temporaryFolder(), "--tls-cert", "README.md"], /go together/],
    [["--port", "http"], /Expected 0 to 65535/],
  ];
  for (const [flags, says] of cases) {
    expect(await run(process.execPath, [CLI, "dev", ...flags], { env: SECRETS })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(says),
    });
  }
});
