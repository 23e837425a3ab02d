import { parseSize } from "../../options/max-size.ts";
import type { Job } from "./job.ts";

/** Leaves room in a GitHub comment for the marker, the job's name and the links. */
const COMMENT_BYTES = 63_000;

/** The user's arguments, with a `--max-size` that a comment can hold. The user's own counts if it is no larger. */
export function withCommentSize(args: readonly string[], job: Pick<Job, "warn">): string[] {
  const sizes = args.flatMap((arg, index) =>
    args[index - 1] === "--max-size" ? arg : (/^--max-size=(.*)/.exec(arg)?.[1] ?? []),
  );
  const asked = sizes.at(-1);
  const limit = `--max-size=${COMMENT_BYTES}`;
  if (asked === undefined || !isTooLarge(asked)) return [limit, ...args];
  job.warn(`--max-size is lowered to ${COMMENT_BYTES}, so that the plan fits a comment`);
  return [...args, limit];
}

function isTooLarge(size: string): boolean {
  try {
    return parseSize(size) > COMMENT_BYTES;
  } catch {
    // `driftgate plan` reports a size that it cannot read.
    return false;
  }
}
