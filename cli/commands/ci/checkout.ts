// A runner's checkout lacks what a plan needs: history, the other branches, and which branch is the default one.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { gitIn } from "../../../lib/adapters/checkout/git.ts";
import { invalidInput } from "../../../lib/base/failure.ts";
import type { Job } from "./job.ts";

/** Gives the checkout's top folder. It changes refs, but no file of the working tree. */
export async function prepareCheckout(job: Job): Promise<string> {
  const folder = await gitIn(".").topFolder();
  const checkout = gitIn(folder);
  const target = `refs/remotes/origin/${job.target}`;
  const isShallow = (await checkout.ask("rev-parse", "--is-shallow-repository")) === "true";
  const refs = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"];
  const flags = ["--quiet", "--no-recurse-submodules", ...(isShallow ? ["--unshallow"] : [])];
  const fetchAll = () => git(["fetch", ...flags, "origin", ...refs], authorizing(job));
  // The plan needs the merge base, and any tag or branch that a source is pinned to.
  if (isShallow || !(await checkout.resolve(job.targetCommit ?? target))) await fetchAll();
  // A fork's pipeline may be unable to fetch, and can still plan.
  else if (!(await checkout.resolve(target)))
    await fetchAll().catch(() =>
      console.error(
        `driftgate: warning: ${job.target} cannot be fetched, so failOn and waivers are read from the base`,
      ),
    );
  // A checkout of the target itself would give "No changes".
  if (!job.isCheckedOut && (await checkout.ask("merge-base", "HEAD", job.head)) !== job.head)
    throw invalidInput(
      `the checkout does not hold the change's commit ${job.head}; leave out the ref of actions/checkout`,
    );
  // The target's tip has the rules, so it is kept if it leads to the same base. In a fork it may not.
  if (job.targetCommit && (await checkout.ask("merge-base", "HEAD", target)) !== job.targetCommit)
    await git(["update-ref", target, job.targetCommit]);
  await git(["symbolic-ref", "refs/remotes/origin/HEAD", `refs/remotes/origin/${job.defaultBranch}`]);
  return folder;
}

async function git(args: readonly string[], variables: Readonly<Record<string, string>> = {}): Promise<void> {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: "0", ...variables };
  await promisify(execFile)("git", args, { env }).catch(({ stderr }: { stderr?: string }) => {
    // On GitLab, origin's URL holds the job's token.
    throw invalidInput(`git ${args[0]}: ${stderr?.trim().replace(/\/\/[^/\s]*@/g, "//")}`);
  });
}

/** Settings that send the token to the forge alone. In the environment, they reach neither a file nor the list of processes. */
function authorizing({ repositoryUrl }: Job): Record<string, string> {
  const token = process.env.DRIFTGATE_FETCH_TOKEN;
  if (!token) return {};
  const key = `http.${new URL(repositoryUrl).origin}/.extraheader`;
  const first = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: `${first + 2}`,
    // An empty value drops the header that actions/checkout may have left. GitHub refuses a request that has two.
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: "",
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
  };
}
