import * as z from "zod";
import type { ForgeCredential } from "../../../desired/access/ports.ts";
import type { Reviews } from "../../../service/ports/forge.ts";
import type { ForgeApi } from "../api.ts";
import { byTokenOwner, commonReviews, type IsOurs } from "./like-github.ts";
import { commitShape } from "./shapes.ts";

const comparisonShape = z.lazy(() => z.object({ merge_base_commit: z.object({ sha: commitShape }) }));

export function gitHubReviews(
  api: ForgeApi,
  repository: readonly string[],
  credential: ForgeCredential,
): Reviews {
  const home = ["repos", ...repository];
  // An installation token cannot look up its own user.
  const identify = async () =>
    credential.kind === "github-app" ? byApp(credential.appId) : byTokenOwner(api);
  return {
    ...commonReviews(api, home, identify),
    async mergeBase({ baseBranch, head }) {
      const route = { path: [...home, "compare", `${baseBranch}...${head}`], query: { per_page: 1 } };
      return (await api.get(route, comparisonShape)).merge_base_commit.sha;
    },
  };
}

/** Matches the App's own comments, but not those that a person posts through the App. */
function byApp(appId: string): IsOurs {
  return ({ user, performed_via_github_app: app }) => user?.type === "Bot" && app?.id === Number(appId);
}
