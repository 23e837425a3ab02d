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
    ssh_url: z.string(),
    html_url: z.string(),
    default_branch: z.string(),
    archived: z.boolean(),
  }),
);

const branchShape = z.lazy(() =>
  z
    .object({ name: z.string(), commit: z.object({ id: z.string() }) })
    .transform(({ name, commit }) => ({ name, commit: commit.id })),
);

const labelShape = z.lazy(() => z.object({ id: z.number(), name: z.string() }));

export function createGitea(access: ForgeAccess, clock: Clock): Forge {
  const headers = { ...(access.token && { authorization: `token ${access.token}` }) };
  const api = createForgeApi(access, headers, clock);
  return {
    pullRequests: (query) => openPulls(api, query, { sort: "oldest" }),
    async repositories({ owner }) {
      const found = await api.list({ path: ["orgs", owner, "repos"] }, repositoryShape, ({ id }) => id);
      return found.map((repository) => toRepository(api, owner, repository));
    },
  };
}

function toRepository(api: ForgeApi, owner: string, found: z.infer<typeof repositoryShape>): ForgeRepository {
  const home = ["repos", owner, found.name];
  return {
    id: found.id,
    organization: owner,
    name: found.name,
    archived: found.archived,
    // As in Argo CD, this is the web URL, without `.git`, and the labels are those for issues, not the topics.
    cloneUrls: { ssh: found.ssh_url, https: found.html_url },
    labels: async () =>
      (await api.list({ path: [...home, "labels"] }, labelShape, ({ id }) => id)).map(({ name }) => name),
    ...branchReader(api, home, found.default_branch, branchShape),
    hasPath: (commit, path) => api.exists({ path: [...home, "contents", ...path], query: { ref: commit } }),
  };
}
