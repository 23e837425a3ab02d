import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../../lib/base/json.ts";
import type { Plan } from "../../../lib/plan/model/plan.ts";
import { EXIT_FINDINGS } from "../../output/exit-codes.ts";
import { GIT_ENVIRONMENT, git } from "./git-server.ts";

/** `forge` is the URL that serves the repositories in `folder`. */
export type DemoSetup = { readonly folder: string; readonly forge: string; readonly packageFolder: string };

const EXAMPLE_URL = "https://git.example.test/shop/deploy.git";

/** Plays the developer, in a checkout of `examples/demo/base`. */
export async function demoCheckout({ folder, forge, packageFolder }: DemoSetup) {
  const [checkout, url] = [join(folder, "checkout"), `${forge}/shop.git`];
  const copy = (part: string) =>
    cpSync(join(packageFolder, "examples/demo", part), checkout, { recursive: true });
  const read = (file: string) => readFileSync(join(checkout, file), "utf8");

  await git(folder, "init", "--bare", "--initial-branch=main", "shop.git");
  await git(folder, "init", "--initial-branch=main", "checkout");
  await git(checkout, "remote", "add", "origin", url);
  copy("base");
  writeFileSync(join(checkout, "set.yaml"), read("set.yaml").replace(EXAMPLE_URL, url));

  return {
    url,
    read,
    edit: () => copy("change"),

    /** Commits and pushes all changes. Returns the commit's id. */
    async push(message: string): Promise<string> {
      await git(checkout, "add", ".");
      await git(checkout, "commit", "--message", message);
      await git(checkout, "push", "origin", "main");
      return git(checkout, "rev-parse", "HEAD");
    },

    /** Runs `driftgate plan` as a child process, so that it does not see the user's Git settings either. */
    plan(): Promise<Plan> {
      const command = [join(packageFolder, "dist/cli/driftgate.mjs"), "plan", "--output", "json"];
      return new Promise((resolve, reject) => {
        execFile(
          process.execPath,
          command,
          { cwd: checkout, env: GIT_ENVIRONMENT },
          (error, stdout, stderr) => {
            if (error?.code === EXIT_FINDINGS && stdout) resolve(parseJson(stdout) as Plan);
            else reject(new Error(`the plan failed: ${stderr.trim() || "it found no change"}`));
          },
        );
      });
    },
  };
}
