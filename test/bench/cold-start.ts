// A new process loads the admission bundle and answers one review, beside a bundle with only the DynamoDB client.
import { deepStrictEqual } from "node:assert";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startLocalAws } from "../../infra/emulator/aws.ts";
import { readStack } from "../../infra/emulator/template.ts";
import { createStore } from "../../lib/adapters/store/store.ts";
import { ownObjects } from "../../lib/guard/claims/own.ts";
import { clusterId, IN_CLUSTER } from "../../lib/kube/identity.ts";
import { mintToken } from "../../lib/service/access/tokens.ts";
import { bundle } from "../../scripts/build.ts";
import { run, succeeded } from "../support/processes.ts";
import { httpEvent } from "./events.ts";
import { median } from "./measure.ts";
import { deploymentOf, imageChange, restart } from "./shop.ts";

const ROUNDS = 21;

const SCRIPT = `const [url, event] = [process.argv[1], JSON.parse(process.argv[2])];
const [begun, used] = [performance.now(), process.cpuUsage()];
const { body } = await (await import(url)).handler(event);
const [ended, { user, system }] = [performance.now(), process.cpuUsage(used)];
const { allowed, warnings } = JSON.parse(body).response;
console.log(JSON.stringify({ allowed, warnings, own: ended - begun, cpu: (user + system) / 1000, whole: ended }));`;

const folder = mkdtempSync(join(tmpdir(), "driftgate-bench-"));
const { tables, functions } = readStack("infra/template.yaml");
const { CodeUri, Environment } = functions.AdmissionFunction;
const aws = await startLocalAws({ tables, operations: {} });
try {
  await bundle({ entryPoints: { index: "test/bench/bare-admission.ts" }, outdir: folder });
  const { DRIFTGATE_TABLE: name, DRIFTGATE_INSTALLATION: installation } = Environment.Variables;
  const store = createStore({ client: aws.client, name, installation });
  const [{ id, claim }] = ownObjects([{ manifest: deploymentOf("web"), source: 0, file: "web.yaml" }], {
    application: "argocd/web",
    spec: { source: { repoURL: "https://git.example.test/deploy" } },
    cluster: clusterId(IN_CLUSTER.server),
    revisions: ["0".repeat(40)],
    before: new Map(),
  });
  await store.putClaim(id, { ...claim, guard: "enforce" }, 1);
  const token = await mintToken({ store, randomBytes, clock: Date }, "in-cluster");

  async function coldStart(code, review, allowed) {
    const event = httpEvent("POST", `/admission/in-cluster/${token}/validate`, review);
    const args = [pathToFileURL(join(code, "index.mjs")).href, JSON.stringify(event)];
    const env = { ...aws.environment, ...Environment.Variables };
    const output = await run(process.execPath, ["--input-type=module", "--eval", SCRIPT, ...args], { env });
    const result = JSON.parse(succeeded(output).trim().split("\n").at(-1));
    // Failing open is allowing with a warning.
    deepStrictEqual([result.allowed, result.warnings], [allowed, undefined]);
    return result;
  }

  const sides = {
    "DynamoDB client only": () => coldStart(folder, restart("web"), true),
    "admission, allowed": () => coldStart(CodeUri, restart("web"), true),
    "admission, denied": () => coldStart(CodeUri, imageChange("web", 1, 2), false),
  };
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = [];
    for (const start of Object.values(sides)) round.push(await start());
    rounds.push(round);
  }

  console.log(`Median of ${ROUNDS} starts: load and first review; their CPU; with Node's own start`);
  for (const [side, label] of Object.keys(sides).entries()) {
    const figures = ["own", "cpu", "whole"].map((measure) => {
      const [bare, ours] = [0, side].map((each) => median(rounds.map((round) => round[each][measure])));
      return `${ours.toFixed(0).padStart(6)} ms ${(ours / bare).toFixed(2)}x`;
    });
    console.log(label.padEnd(22) + figures.join(""));
  }
} finally {
  await aws.stop();
  rmSync(folder, { recursive: true });
}
