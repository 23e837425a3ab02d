import * as z from "zod";
import type { PullRequest, PullRequestQuery } from "../../argo/appset/generators/remote-inputs.ts";
import type { Query } from "../http/client.ts";
import type { ForgeApi } from "./api.ts";

// Gitea modelled its pull requests on GitHub's.

const pullShape = z.lazy(() =>
  z.object({
    number: z.number(),
    title: z.string(),
    // The account may have been deleted.
    user: z.object({ login: z.string() }).nullish(),
    head: z.object({ ref: z.string(), sha: z.string() }),
    base: z.object({ ref: z.string() }),
    labels: z.array(z.object({ name: z.string() })).nullish(),
  }),
);

/**
 * `oldestFirst` is the forge's query for that order. It keeps pages stable when a pull request is opened
 * during the read.
 */
export async function openPulls(
  api: ForgeApi,
  { repository, labels }: PullRequestQuery,
  oldestFirst: Query,
): Promise<PullRequest[] | undefined> {
  const route = { path: ["repos", ...repository, "pulls"], query: { state: "open", ...oldestFirst } };
  return (await api.findAll(route, pullShape, (pull) => pull.number))
    ?.map((pull) => ({
      number: pull.number,
      title: pull.title,
      author: pull.user?.login ?? "",
      branch: pull.head.ref,
      targetBranch: pull.base.ref,
      headCommit: pull.head.sha,
      labels: (pull.labels ?? []).map(({ name }) => name),
    }))
    .filter((pull) => labels.every((label) => pull.labels.includes(label)));
}
