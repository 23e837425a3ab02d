import * as z from "zod";
import type {
  Forge,
  ForgeAccess,
  ForgeRepository,
  PullRequest,
} from "../../argo/appset/generators/remote-inputs.ts";
import type { Clock } from "../../service/ports/ports.ts";
import { createForgeApi, type ForgeApi } from "./api.ts";

const mergeRequestShape = z.lazy(() =>
  z.object({
    iid: z.number(),
    title: z.string(),
    author: z.object({ username: z.string() }).nullish(),
    source_branch: z.string(),
    target_branch: z.string(),
    // Null while the source branch has no commit.
    sha: z.string().nullish(),
    labels: z.array(z.string()).nullish(),
  }),
);

const projectShape = z.lazy(() =>
  z.object({
    id: z.number(),
    path: z.string(),
    namespace: z.object({ full_path: z.string() }),
    ssh_url_to_repo: z.string(),
    http_url_to_repo: z.string(),
    default_branch: z.string().nullish(),
    archived: z.boolean().nullish(),
    topics: z.array(z.string()).nullish(),
    // The older name of topics.
    tag_list: z.array(z.string()).nullish(),
  }),
);

const branchShape = z.lazy(() =>
  z
    .object({ name: z.string(), commit: z.object({ id: z.string() }) })
    .transform(({ name, commit }) => ({ name, commit: commit.id })),
);

const treeShape = z.lazy(() => z.array(z.unknown()));

export function createGitLab(access: ForgeAccess, clock: Clock): Forge {
  const headers = { ...(access.token && { "private-token": access.token }) };
  const api = createForgeApi(access, headers, clock);
  return {
    async pullRequests({ repository, labels, state }) {
      const route = {
        path: ["projects", repository.join("/"), "merge_requests"],
        query: { state, labels: labels.join(",") || undefined, order_by: "created_at", sort: "asc" },
      };
      return (await api.findAll(route, mergeRequestShape, ({ iid }) => iid))?.map(toPullRequest);
    },

    async repositories({ owner, includeSubgroups, includeShared, topic }) {
      const route = {
        path: ["groups", owner, "projects"],
        query: {
          include_subgroups: includeSubgroups,
          with_shared: includeShared,
          topic,
          order_by: "id",
          sort: "asc",
        },
      };
      const found = await api.list(route, projectShape, ({ id }) => id);
      return found.map((project) => toRepository(api, project));
    },
  };
}

function toPullRequest(request: z.infer<typeof mergeRequestShape>): PullRequest {
  return {
    number: request.iid,
    title: request.title,
    author: request.author?.username ?? "",
    branch: request.source_branch,
    targetBranch: request.target_branch,
    headCommit: request.sha ?? "",
    labels: request.labels ?? [],
  };
}

function toRepository(api: ForgeApi, project: z.infer<typeof projectShape>): ForgeRepository {
  const home = ["projects", String(project.id), "repository"];
  const { default_branch: defaultName } = project;
  return {
    id: project.id,
    organization: project.namespace.full_path,
    name: project.path,
    archived: project.archived ?? false,
    cloneUrls: { ssh: project.ssh_url_to_repo, https: project.http_url_to_repo },
    labels: async () => project.topics ?? project.tag_list ?? [],
    // A listed project need not have a repository at all, so here a 404 means "no branches".
    branches: async () =>
      (await api.findAll({ path: [...home, "branches"] }, branchShape, ({ name }) => name)) ?? [],
    defaultBranch: async () =>
      defaultName ? api.find({ path: [...home, "branches", defaultName] }, branchShape) : undefined,

    // Files and directories have separate routes. Older servers list a missing directory as empty.
    async hasPath(ref, segments) {
      const path = segments.join("/");
      if (await api.exists({ path: [...home, "files", path], query: { ref } }, { method: "HEAD" }))
        return true;
      const entries = await api.find(
        { path: [...home, "tree"], query: { ref, path, per_page: 1 } },
        treeShape,
      );
      return entries !== undefined && entries.length > 0;
    },
  };
}
