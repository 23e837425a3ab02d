import type { CommitStatus, Reviews } from "../ports/forge.ts";

// GitHub's limits, which are the lowest of the three forges'.
const COMMENT_CHARACTERS = 65_536;
const DESCRIPTION_CHARACTERS = 140;

export const markerOf = (installation: string) => `<!-- driftgate plan for ${installation} -->`;

/** What is left of a comment after its marker. */
export function commentLimit(installation: string): number {
  return COMMENT_CHARACTERS - markerOf(installation).length - "\n\n".length;
}

export type CommentPost = {
  /** The hidden first line, by which the comment is found again. */
  readonly marker: string;
  readonly number: number;
  readonly text: string;
  /** Edit an existing comment, but do not add a new one. */
  readonly editOnly?: boolean;
};

/** Each write goes through `guard`, after the comments are read, which can be slow. */
export async function putComment(
  reviews: Reviews,
  { marker, number, text, editOnly }: CommentPost,
  guard = (write: () => Promise<void>) => write(),
): Promise<void> {
  const body = `${marker}\n\n${text}`.trimEnd();
  const existing = (await reviews.ownComments(number)).filter((comment) => comment.body.startsWith(marker));
  if (existing.length === 0 && !editOnly) await guard(() => reviews.addComment(number, body));
  // If a worker stalled, two workers may each have added a comment. Both are kept up to date.
  for (const { id } of existing.filter((comment) => comment.body.trimEnd() !== body))
    await guard(() => reviews.editComment(number, { id, body }));
}

export function commitStatus(
  installation: string,
  subject: "plan" | `plan (${string})` | "push",
  status: Omit<CommitStatus, "context">,
): CommitStatus {
  const context =
    installation === "default" ? `driftgate/${subject}` : `driftgate/${installation}/${subject}`;
  // GitHub refuses a description with characters beyond 16 bits.
  const line = status.description.replace(/\s+/g, " ").replace(/[\ud800-\udfff]+/g, "?");
  const description =
    line.length > DESCRIPTION_CHARACTERS ? `${line.slice(0, DESCRIPTION_CHARACTERS - 1)}…` : line;
  return { ...status, context, description };
}

export const FORK_NOTICE = `### driftgate: not planned

This pull request comes from a fork. To plan those, an operator sets the annotation \`driftgate.io/plan-forks: "true"\` on the repository's Secret.`;

/** The cause can quote a repository. As one line in a fence, it can neither mention anyone nor run a command. */
export function failureNotice(head: string, cause: string): string {
  const line = cause.replace(/[\s\p{Cc}]+/gu, " ");
  return `### driftgate: the plan failed

Commit ${head} could not be planned, so what it changes is unknown.

\`\`\`text
Cause: ${line}
\`\`\``;
}
