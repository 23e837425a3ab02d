import { remember } from "../../lib/base/concurrency.ts";
import { Failure } from "../../lib/base/failure.ts";
import type { Git } from "../../lib/desired/access/ports.ts";
import type { CommitStatus, History, Reviews } from "../../lib/service/ports/forge.ts";
import type { Call } from "./network.ts";
import { type Commit, REPOSITORY } from "./repository.ts";

/** One repository with one pull request. */
export type Forge = {
  /** Everywhere that `main` has stood, oldest first. */
  readonly tips: Commit[];
  readonly pullHeads: Commit[];
  readonly comments: string[];
  /** By commit and context. */
  readonly statuses: Map<string, CommitStatus>;
};

const outage = () => new Failure("unavailable", `${REPOSITORY}: HTTP 503`);

/** The ports through which one process reaches the forge. */
export function forgePorts({ tips, pullHeads, comments, statuses }: Forge, call: Call) {
  const fetch = <T>(what: string, effect: () => T) => call({ site: "git", what, effect, outage });
  const ask = <T>(what: string, effect: () => T) => call({ site: "forge", what, effect, outage });
  function find(id: string | undefined): Commit {
    const commit = [...tips, ...pullHeads].find((each) => each.id === id);
    if (!commit) throw new Error(`no commit ${id}`);
    return commit;
  }
  const branches = () => new Map(["HEAD", "refs/heads/main"].map((name) => [name, tips.at(-1)?.id ?? ""]));
  const head = () => pullHeads.at(-1)?.id ?? "";

  const git: Git = {
    openLfs: () => ({ read: () => Promise.reject(new Error("no simulated file is in LFS")) }),
    open() {
      // As in the real client, a run fetches a commit once, and its files when they are read.
      const trees = new Map<string, ReturnType<typeof fetchTree>>();
      async function fetchTree(id: string) {
        const { tree } = await fetch("tree", () => find(id));
        return { ...tree, read: (file: string) => fetch("file", () => file).then(tree.read) };
      }
      return {
        listRefs: () => fetch("refs", branches),
        expandCommit: (start) => fetch("history", () => tips.find(({ id }) => id.startsWith(start))?.id),
        tree: (id) => remember(trees, id, () => fetchTree(id)),
      };
    },
  };
  const history: History = {
    refs: (ref) => fetch("refs", () => ({ tips: branches().set(ref, head()), defaultBranch: "main" })),
    tip: () => fetch("refs", () => tips.at(-1)?.id ?? ""),
    mergeBase: (_branch, commit) => fetch("merge base", () => find(find(commit).parent?.id).id),
  };
  const reviews: Reviews = {
    pull: () =>
      ask("pull", () => ({
        open: true,
        head: head(),
        baseBranch: "main",
        defaultBranch: "main",
        fromFork: false,
      })),
    ownComments: () => ask("comments", () => comments.map((body, id) => ({ id, body }))),
    addComment: (_number, body) => ask("add comment", () => void comments.push(body)),
    editComment: (_number, { id, body }) => ask("edit comment", () => void comments.splice(id, 1, body)),
    setStatus: (commit, status) =>
      ask(`status ${status.state}`, () => void statuses.set(`${commit} ${status.context}`, status)),
  };
  return { git, openHistory: () => history, openReviews: () => reviews };
}
