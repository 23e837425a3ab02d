// Records the scenarios that the arguments name. `../main.ts` runs this in a network namespace.

import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveGit } from "../../../cli/commands/demo/git-server.ts";
import { close, listen } from "../../../infra/emulator/listen.ts";
import { groupBy } from "../../../lib/base/json.ts";
import { run, succeeded } from "../../support/processes.ts";
import { GIT_PORT } from "../manifests.ts";
import { writeRecording } from "../recording.ts";
import type { Scenario } from "../scenario.ts";
import { SCENARIOS } from "../scenarios/index.ts";
import { startArgoCd } from "./argo-cd.ts";
import { runBatch } from "./batch.ts";
import { requireLoopbackAlone } from "./requirements.ts";

/** Settings and cluster Secrets hold for a whole Argo CD, so only scenarios with the same ones can share it. */
const settingsOf = ({ before, after }: Scenario) =>
  JSON.stringify(
    [before, after].map(({ roots }) => roots.filter(({ kind }) => /^(ConfigMap|Secret)$/.test(kind))),
  );

requireLoopbackAlone();
const version = succeeded(await run("argocd", ["version", "--client", "--short"]));
const argoCd = /v\d+\.\d+\.\d+/.exec(version)?.[0] ?? version.trim();
const folder = mkdtempSync(join(tmpdir(), "driftgate-argo-"));
const repositories = join(folder, "git");
const gitServer = createServer((request, response) => serveGit(repositories, request, response));
await listen(gitServer, GIT_PORT);

const chosen = SCENARIOS.filter(({ name }) => process.argv.includes(name));
for (const [index, scenarios] of [...groupBy(chosen, settingsOf).values()].entries()) {
  console.log(`Starting Argo CD ${argoCd} for ${scenarios.length} of ${chosen.length} scenarios`);
  const argo = await startArgoCd(process.env.ARGO_CD_INSTALL ?? "", join(folder, `${index}`));
  const interrupt = () => argo.stop().finally(() => process.exit(2));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const results = await runBatch(argo, repositories, scenarios).finally(argo.stop);
  process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  for (const result of results) {
    const { name, digest } = result.scenario;
    if ("problem" in result) {
      console.error(`${name} was not recorded: ${result.problem}`);
      process.exitCode = 2;
      continue;
    }
    writeRecording(name, { argoCd, scenario: digest, ...result.observed });
    for (const message of result.messages) console.log(`  ${name}: Argo CD said: ${message.slice(0, 400)}`);
  }
}

await close(gitServer);
if (process.exitCode) console.error(`Argo CD's logs are in ${folder}`);
else rmSync(folder, { recursive: true });
