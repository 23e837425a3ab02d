import { readdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { demoClient } from "../../cli/commands/demo/client.ts";
import { startGitServer } from "../../cli/commands/demo/git-server.ts";
import { story } from "../../cli/commands/demo/story.ts";
import { USER_SECRETS } from "../../cli/service/local-stack.ts";
import { expectWholeDemo } from "../support/demo.ts";
import { CLI, SECRETS, startDev } from "../support/dev.ts";
import { run, succeeded } from "../support/processes.ts";
import { describeWith, programs } from "../support/programs.ts";
import { temporaryFolder } from "../support/repositories.ts";
import { LONG_REVIEWS } from "../support/review-timeout.ts";

const demo = (node, env = {}) =>
  run(node, [CLI, "demo"], {
    cwd: temporaryFolder(),
    env: { PATH: process.env.PATH, ...LONG_REVIEWS, ...env },
  });

test("the demo tells the main job whatever the user's Git settings are, and leaves nothing behind", async () => {
  const [home, temporary] = [temporaryFolder(), temporaryFolder()];
  writeFileSync(join(home, "ignore"), "*.yaml\n");
  writeFileSync(
    join(home, ".gitconfig"),
    `[core]\nexcludesFile = ${home}/ignore\n[commit]\ngpgSign = true\n`,
  );
  expectWholeDemo(await demo(process.execPath, { HOME: home, GIT_DIR: home, TMPDIR: temporary }));
  expect(readdirSync(temporary)).toEqual([]);
});

test("with -o json it prints its steps as one value", async () => {
  const { steps } = JSON.parse(
    succeeded(
      await run(process.execPath, [CLI, "demo", "-o", "json"], { env: { ...process.env, ...LONG_REVIEWS } }),
    ),
  );
  expect(steps.map(({ step }) => step)).toEqual(["register", "plan", "push", "review", "review"]);
});

test("without git it says so", async () => {
  expect(await demo(process.execPath, { PATH: temporaryFolder() })).toMatchObject({
    code: 2,
    stderr: "driftgate: git is not on PATH; install it first\n",
  });
});

describeWith("node24")("on Node 24, which Lambda runs", () => {
  test("all four bundles do the main job", async () => expectWholeDemo(await demo(programs.node24)));
});

test("the story is the same when another run gets to each change first", async () => {
  const folder = temporaryFolder();
  const [forge, dev] = [await startGitServer(folder), await startDev({ data: temporaryFolder() })];
  onTestFinished(() => Promise.all([forge.stop(), dev.stop()]));
  const secret = (id) => SECRETS[Object.keys(USER_SECRETS).find((name) => USER_SECRETS[name] === id)];
  const client = demoClient({ url: dev.url, secret });
  const late = (request) => (argument) => request(argument).then(() => request(argument));

  const steps = [];
  const overtaken = { ...client, register: late(client.register), deliverPush: late(client.deliverPush) };
  for await (const step of story({ folder, forge: forge.url, packageFolder: resolve(".") }, overtaken))
    steps.push(step);

  const revision = steps[2].commit;
  expect(revision).toMatch(/^[\da-f]{40}$/);
  expect(steps).toMatchObject([
    { step: "register", applications: [{ guard: "enforce" }, { guard: "warn" }] },
    { step: "plan", plan: { summary: { replace: 2, update: 4 } } },
    { step: "push", applications: [{ revision }, { revision }] },
    { step: "review", verdict: { allowed: false, message: expect.stringContaining(revision.slice(0, 12)) } },
    { step: "review", verdict: { allowed: true, warnings: [] } },
  ]);
});
