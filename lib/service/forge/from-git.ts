import type { ForgeKind } from "../../argo/appset/generators/remote-inputs.ts";
import { Failure } from "../../base/failure.ts";
import type { History, Pull } from "../ports/forge.ts";

/** Git knows a pull request's head, but not its base branch, so that is taken to be the default one. */
export async function pullFromGit(history: History, forge: ForgeKind, number: number): Promise<Pull> {
  const ref = `refs/${forge === "gitlab" ? "merge-requests" : "pull"}/${number}/head`;
  const { tips, defaultBranch } = await history.refs(ref);
  const head = tips.get(ref);
  if (!head) throw new Failure("unavailable", `the repository has no ${ref}`);
  if (!defaultBranch) throw new Failure("unavailable", "the repository names no default branch");
  // Only somebody who may push can put a commit on a branch.
  const fromFork = ![...tips].some(([name, commit]) => name.startsWith("refs/heads/") && commit === head);
  return { open: true, head, baseBranch: defaultBranch, defaultBranch, fromFork };
}
