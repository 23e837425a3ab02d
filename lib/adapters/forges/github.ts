import * as z from "zod";
import type { Forge, ForgeAccess, ForgeRepository } from "../../argo/appset/generators/remote-inputs.ts";
import type { Clock } from "../../service/ports/ports.ts";
import { createForgeApi, type ForgeApi } from "./api.ts";
import { branchReader } from "./branches.ts";
import { openPulls } from "./pulls.ts";

const repositoryShape = z.lazy(() =>
  z.object({
    id: z.number(),
    name: z.string(),
    owner: z.object({ login: z.string() }),
    ssh_url: z.string(),
    clone_url: z.string(),
    default_branch: z.string().nullish(),
    archived: z.boolean().nullish(),
    topics: z.array(z.string()).nullish(),
  }),
);

const branchShape = z.lazy(() =>
  z
    .object({ name: z.string(), commit: z.object({ sha: z.string() }) })
    .transform(({ name, commit }) => ({ name, commit: commit.sha })),
);

const OLDEST_FIRST = { sort: "created", direction: "asc" };

export function createGitHub(access: ForgeAccess, clock: Clock): Forge {
  const headers = { ...(access.token && { authorization: `Bearer ${access.token}` }) };
  const api = createForgeApi(access, headers, clock);
  return {
    pullRequests: (query) => openPulls(api, query, OLDEST_FIRST),
    async repositories({ owner }) {
      const route = { path: ["orgs", owner, "repos"], query: OLDEST_FIRST };
      const found = await api.list(route, repositoryShape, ({ id }) => id);
      return found.map((repository) => toRepository(api, repository));
    },
  };
}

function toRepository(api: ForgeApi, found: z.infer<typeof repositoryShape>): ForgeRepository {
  const home = ["repos", found.owner.login, found.name];
  return {
    id: found.id,
    organization: found.owner.login,
    name: found.name,
    archived: found.archived ?? false,
    cloneUrls: { ssh: found.ssh_url, https: found.clone_url },
    labels: async () => found.topics ?? [],
    ...branchReader(api, home, found.default_branch ?? "", branchShape),
    hasPath: (commit, path) =>
      api.exists(
        { path: [...home, "contents", ...path], query: { ref: commit } },
        // The media type that also works for a file above 1 MB, whose content it leaves out.
        { headers: { accept: "application/vnd.github.object+json" } },
      ),
  };
}
