// From a push's webhook to the stored status of one changed application in a monorepo of 1,000,
// beside what a CI job does for that application: a shallow clone and a server-side diff.
import { strictEqual } from "node:assert";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { git } from "../../cli/commands/demo/git-server.ts";
import { createCheckout } from "../support/checkout.ts";
import { SECRETS, startDev } from "../support/dev.ts";
import { stream } from "../support/fixtures.ts";
import { startGitea } from "../support/gitea.ts";
import { startKubernetes } from "../support/kubernetes.ts";
import { monorepo, overlay } from "../support/monorepo.ts";
import { eventually, run, succeeded } from "../support/processes.ts";
import { provisionPrograms } from "../support/tools.ts";

const ROUNDS = 9;

const programs = provisionPrograms().found;
const folder = mkdtempSync(join(tmpdir(), "driftgate-bench-"));
const PATH = [dirname(programs.kustomize), process.env.PATH].join(delimiter);
const started = [];
const start = async (starting) => started[started.push(await starting) - 1];

async function timed(work) {
  const begun = performance.now();
  await work();
  return performance.now() - begun;
}

try {
  const [gitea, kube] = [await start(startGitea(programs)), await start(startKubernetes(programs))];
  const dev = await start(startDev({ data: join(folder, "data"), env: { ...SECRETS, PATH } }));
  const [repository, checkout] = [
    await gitea.createRepository("monorepo"),
    await createCheckout(join(folder, "checkout")),
  ];
  const { files, applications } = monorepo(repository.url, 1000, 50);
  await checkout.commit(files);
  await checkout.git("push", repository.pushUrl, "main");
  succeeded(await kube.kubectl(["create", "namespace", "shop"]));
  succeeded(
    await kube.kubectl(["apply", "--server-side", "--kustomize", join(checkout.folder, "apps/app-7")]),
  );

  const registering = await timed(async () => {
    const { id } = (await dev.api("POST", "/resources", stream(...applications))).body;
    const summary = async () => (await sleep(500)) ?? (await dev.api("GET", `/runs/${id}`)).body.summary;
    strictEqual((await eventually("the first run", summary, 900)).planned, 1000);
  });

  const rounds = [];
  for (let round = 0; rounds.length < ROUNDS; round++) {
    const commit = await checkout.commit(overlay(7, `2.${round}`));
    await checkout.git("push", repository.pushUrl, "main");
    // Gitea works on a push for a moment after it, which should slow neither side.
    await sleep(2500);
    let reply;
    const ours = await timed(async () => (reply = await dev.deliver(repository)));
    // Now and then the schedule finds the push first.
    if (reply.body.patches.length === 0) continue;
    strictEqual(reply.body.patches[0].patch.status.sync.revision, commit);
    const baseline = await timed(async () => {
      await git(folder, "clone", "--depth=1", repository.url, "clone");
      strictEqual(
        (await kube.kubectl(["diff", "--server-side", "--kustomize", join(folder, "clone/apps/app-7")])).code,
        1,
      );
    });
    rmSync(join(folder, "clone"), { recursive: true });
    rounds.push({ ours, baseline });
  }

  // The emulator's functions share a process, so the worker's memory is taken from one that runs it alone.
  await checkout.commit(overlay(7, "3"));
  await checkout.git("push", repository.pushUrl, "main");
  await dev.stop("SIGTERM");
  const alone = await run(
    process.execPath,
    ["--import", "tsx", "test/bench/lone-worker.ts", join(folder, "data")],
    { env: { PATH } },
  );

  const median = (name) => rounds.map((round) => round[name]).sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(`Median of ${ROUNDS} pushes`);
  console.log(`clone and kubectl diff  ${median("baseline").toFixed(0).padStart(6)} ms`);
  console.log(
    `webhook to stored status${median("ours").toFixed(0).padStart(6)} ms  ${(median("baseline") / median("ours")).toFixed(2)}x faster, ${succeeded(alone).trim()}`,
  );
  console.log(`first run of all 1,000  ${registering.toFixed(0).padStart(6)} ms`);
} finally {
  await Promise.all(started.map((each) => each.stop()));
  rmSync(folder, { recursive: true });
}
