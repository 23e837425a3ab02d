import type { Reviews } from "../../../service/ports/forge.ts";
import type { ForgeApi } from "../api.ts";
import { byTokenOwner, commonReviews } from "./like-github.ts";

/** Offers no `mergeBase`: Gitea updates that field in the background, so it can be stale just after a push. */
export function giteaReviews(api: ForgeApi, repository: readonly string[]): Reviews {
  const common = commonReviews(api, ["repos", ...repository], () => byTokenOwner(api));
  return {
    ...common,
    async pull(number) {
      const pull = await common.pull(number);
      // Any reader can open a pull request by pushing to refs/for/. It looks as if it came from this
      // repository, so treat it as a fork.
      return { ...pull, fromFork: pull.fromFork || pull.headBranch === `refs/pull/${number}/head` };
    },
  };
}
