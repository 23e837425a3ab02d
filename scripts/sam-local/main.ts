// `sam local start-api` for the functions that have routes. The emulator gives them their table, queue, secrets and worker.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { startGitServer } from "../../cli/commands/demo/git-server.ts";
import { startEmulator } from "../../infra/emulator/emulator.ts";
import { installSamAndMoto } from "../aws-tools/install.ts";
import { findDockerHost, openToContainers } from "./docker.ts";
import { registerExample, sampleRequests } from "./samples.ts";
import { localTemplate } from "./template.ts";

const TEMPLATE = "infra/template.yaml";

// In place of the renderer layer and of Lambda's /tmp.
const WORKER_ENVIRONMENT = { PATH: process.env.PATH ?? "", TMPDIR: tmpdir() };

// None of the user's own AWS settings may reach the containers.
const SAM_ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("AWS_"))),
  SAM_CLI_TELEMETRY: "0",
};

async function findSam(): Promise<string> {
  const onPath = spawnSync("sam", ["--version"], { env: SAM_ENVIRONMENT }).status === 0;
  return onPath ? "sam" : (await installSamAndMoto()).sam;
}

async function runToEnd(sam: string, args: string[], aws: Record<string, string>): Promise<number> {
  const child = spawn(sam, args, { env: { ...SAM_ENVIRONMENT, ...aws }, stdio: "inherit" });
  // SAM removes its containers first. A terminal's Ctrl-C reaches it directly.
  process.on("SIGINT", () => {}).on("SIGTERM", () => child.kill("SIGINT"));
  const [code] = await once(child, "close");
  return code ?? 0;
}

async function main(folder: string): Promise<number> {
  const { values } = parseArgs({ options: { port: { type: "string", default: "3000" } } });
  const host = await findDockerHost();
  const sam = await findSam();
  const root = join(folder, "git");
  mkdirSync(root);
  const forge = await startGitServer(root);
  const emulator = await startEmulator({
    template: TEMPLATE,
    environment: WORKER_ENVIRONMENT,
    port: 0,
    data: join(folder, "data"),
    log: console.error,
  });

  const { environment } = emulator.aws;
  const endpoint = await openToContainers(environment.AWS_ENDPOINT_URL, host);
  const template = join(folder, "template.json");
  writeFileSync(template, JSON.stringify(localTemplate(TEMPLATE, endpoint), null, 2));

  const repository = await registerExample(emulator, { root, url: forge.url });
  const samples = await sampleRequests(emulator, repository, `http://127.0.0.1:${values.port}`);
  console.log(
    "examples/shop is registered. Once SAM is listening, try a push, a denied change and the status:",
  );
  for (const [name, request] of Object.entries(samples)) {
    writeFileSync(join(folder, name), request);
    console.log(`  curl --config ${join(folder, name)}`);
  }

  const options = ["--template-file", template, "--port", values.port, "--warm-containers", "LAZY"];
  const region = ["--region", environment.AWS_REGION];
  return runToEnd(sam, ["local", "start-api", ...options, ...region], environment).finally(emulator.stop);
}

const folder = mkdtempSync(join(tmpdir(), "driftgate-sam-local-"));
const code = await main(folder).catch(({ message }: Error) => {
  console.error(message);
  return 2;
});
rmSync(folder, { recursive: true, force: true });
// This closes the servers too, whichever had started.
process.exit(code);
