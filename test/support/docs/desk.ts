import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect } from "vitest";
import { CLI } from "../dev.ts";
import { stream } from "../fixtures.ts";
import { run, succeeded } from "../processes.ts";
import { programs } from "../programs.ts";
import { startForge, temporaryFolder } from "../repositories.ts";
import { LONG_REVIEWS, REVIEW_SECONDS } from "../review-timeout.ts";
import { runBlock } from "./shell.ts";

/** The repository of the manual's examples. */
export const SHOP = "https://git.example.test/shop/deploy.git";

const FORGES = ["https://git.example.test", "https://git.example.com", "https://github.com"];
// The second is only a name for a cluster that has no credentials.
const OUTSIDE = /\b(?:https?|oci|ssh):\/\/(?!127\.0\.0\.1[:/]|kubernetes\.default\.svc)[^\s"']+/;

/** The command, but for the timeout in the registrations that it prints. */
const DRIFTGATE = `#!/usr/bin/env bash
[ "$1" = connect ] || exec node '${CLI}' "$@"
set -o pipefail
node '${CLI}' "$@" | sed 's/timeoutSeconds: 3$/timeoutSeconds: ${REVIEW_SECONDS}/'
`;

function installPrograms(folder) {
  mkdirSync(folder);
  writeFileSync(join(folder, "driftgate"), DRIFTGATE, { mode: 0o755 });
  symlinkSync(process.execPath, join(folder, "node"));
  for (const name of ["kubectl", "helm", "kustomize"].filter((name) => programs[name])) {
    symlinkSync(programs[name], join(folder, name));
  }
  return folder;
}

/**
 * Where a reader types, for one test: a clone of `SHOP`, a home of its own, and `driftgate` on PATH. The hosts that
 * examples name are replaced by servers on loopback, and a text that names any other is refused.
 */
export async function openDesk() {
  const [home, forge] = [temporaryFolder(), await startForge()];
  const repository = await forge.repository("shop/deploy", {
    "receive.denyCurrentBranch": "updateInstead",
    "uploadpack.allowAnySHA1InWant": true,
  });
  await repository.commit();
  const folder = join(home, "deploy");
  await repository.git("clone", repository.url, folder);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = reader\nemail = reader@example.test\n");

  // The test run's AWS settings are dummies that lead nowhere.
  const aws = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("AWS_")));
  const env = {
    ...aws,
    ...LONG_REVIEWS,
    HOME: home,
    PATH: [installPrograms(join(home, "bin")), process.env.PATH].join(delimiter),
  };
  const standIns = new Map(FORGES.map((host) => [host, forge.url]));

  function local(content) {
    const written = typeof content === "string" ? content : stream(...[content].flat());
    const text = [...standIns].reduce((result, [from, to]) => result.replaceAll(from, to), written);
    if (OUTSIDE.test(text)) throw new Error(`nothing stands in for ${OUTSIDE.exec(text)[0]}`);
    return text;
  }

  /** Writes `{path: text, object or objects}` into the clone. */
  function write(files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), local(content));
    }
  }
  const read = (path) => readFileSync(join(folder, path), "utf8");
  const options = { cwd: folder, env };
  const bash = (command) => run("bash", ["-c", local(command)], options);

  return {
    home,
    folder,
    env,
    forge,
    repository,
    local,
    read,
    write,
    run: (block, comparison?) => runBlock(local(block), options, comparison),
    /** From now on, `to` is put for `from`: a server for a host, or a value for a placeholder. */
    standIn: (from, to) => standIns.set(from, to),
    json: async (command) => JSON.parse(succeeded(await bash(`${command} -o json`))),
    /** The error of a command that has to fail. */
    async error(command) {
      const { code, stderr } = await bash(command);
      expect(code).toBe(2);
      return stderr;
    },
    edit: (path, from, to) => write({ [path]: read(path).replace(from, to) }),
    /** Copies `examples/NAME` into the clone. */
    copyExample(name, to = ".") {
      cpSync(join("examples", name), join(folder, to), { recursive: true });
      const application = join(to, name === "fleet" ? "set.yaml" : "application.yaml");
      write({ [application]: read(application).replace(/https:\/\/\S+\.git/, SHOP) });
    },
    async push(files = {}) {
      write(files);
      succeeded(await bash("git add --all && git commit --message change && git push"));
    },
  };
}
