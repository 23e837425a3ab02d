import type { Reviews } from "../../../service/ports/forge.ts";
import type { ForgeApi } from "../api.ts";
import { byTokenOwner, commonReviews } from "./like-github.ts";

/** It has no `mergeBase`: Gitea updates its own in the background, so it can be stale just after a push. */
export function giteaReviews(api: ForgeApi, repository: readonly string[]): Reviews {
  const common = commonReviews(api, ["repos", ...repository], () => byTokenOwner(api));
  return {
    ...common,
    async pull(number) {
      const pull = await common.pull(number);
      // Any reader can open one by pushing to refs/for/. It has no branch, and names the repository itself.
      return { ...pull, fromFork: pull.fromFork || pull.headBranch === `refs/pull/${number}/head` };
    },
  };
}
