// No test calls a Docker engine: `docker` and `sam local start-api` are stand-ins.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { createGateway } from "../../infra/emulator/gateway.ts";
import { run, startProcess, succeeded } from "../support/processes.ts";
import { serve, temporaryFolder } from "../support/repositories.ts";
import { startLambda } from "./support/lambda.ts";
import { runSam } from "./support/sam.ts";

const SAM_LOCAL = ["--import", "tsx", "scripts/sam-local/main.ts"];

function folderOfPrograms(scripts) {
  const folder = temporaryFolder();
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

test.each([
  { name: "is not installed", scripts: {}, says: "`docker` is not on PATH" },
  {
    name: "is not running",
    scripts: { docker: "echo Cannot connect to the Docker daemon >&2; exit 1" },
    says: "its engine does not answer: Cannot connect to the Docker daemon",
  },
])("it says so when Docker $name, and what to run instead", async ({ scripts, says }) => {
  const { code, stderr } = await run(process.execPath, SAM_LOCAL, {
    env: { PATH: folderOfPrograms(scripts) },
  });
  expect(code).toBe(2);
  expect(stderr).toContain(`sam local needs Docker, and ${says}`);
  expect(stderr).toContain("npm run test:aws");
});

test("with the template and credentials that SAM is given, the functions answer the sample requests", async () => {
  const bin = folderOfPrograms({
    // Its bridge is loopback.
    docker: "echo 127.0.0.1",
    sam: `[ "$1" = --version ] && exit 0
env > "$0.env"; echo "started: $*"; exec sleep 600`,
  });
  let gateway;
  const { url } = await serve((request, response) => gateway(request, response));
  const local = startProcess(process.execPath, [...SAM_LOCAL, "--port", new URL(url).port], {
    env: { PATH: [bin, process.env.PATH].join(delimiter), AWS_PROFILE: "production" },
  });
  onTestFinished(() => local.stop("SIGTERM"));
  const started = () => /started: local start-api --template-file (\S+) --port \d+ .*\n/.exec(local.output());
  await local.ready(started);
  const [, template] = started();
  succeeded(await runSam(inject("awsTools"), "validate", "--lint", "--template-file", template));

  // SAM passes its region and credentials to a container, but not its endpoint.
  const given = readFileSync(join(bin, "sam.env"), "utf8");
  expect(given).not.toContain("AWS_PROFILE");
  const passed = given.matchAll(/^(AWS_(?:REGION|\w*ACCESS_KEY\w*|EC2_METADATA_DISABLED))=(.*)$/gm);
  const platform = Object.fromEntries([...passed].map(([, name, value]) => [name, value]));
  const routes = [];
  for (const [name, { Properties }] of Object.entries(JSON.parse(readFileSync(template, "utf8")).Resources)) {
    // Checked before the function starts, since it would otherwise call AWS.
    expect(Properties.Environment.Variables.AWS_ENDPOINT_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const { invoke, stop } = await startLambda(name, Properties, platform);
    onTestFinished(stop);
    for (const { Properties: route } of Object.values(Properties.Events))
      routes.push({ method: route.Method, path: route.Path, invoke });
  }
  gateway = createGateway(routes);

  async function sample(name) {
    const [, file] = new RegExp(`curl --config (.*/${name})\n`).exec(local.output());
    const options = { env: { PATH: process.env.PATH } };
    return JSON.parse(
      succeeded(await run("curl", ["--disable", "--fail-with-body", "--config", file], options)),
    );
  }
  expect((await sample("push")).state).toMatch(/^(queued|running|done)$/);
  expect((await sample("status")).status.resources).toContainEqual(
    expect.objectContaining({ kind: "Deployment" }),
  );
  expect((await sample("review")).response.status.message).toContain("shop/web:1.0");

  expect(await local.stop("SIGTERM")).toBe(0);
  expect(existsSync(dirname(template))).toBe(false);
});
