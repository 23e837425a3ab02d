import { Failure } from "../base/failure.ts";
import { compareText } from "../base/json.ts";

/** Hosts that the operator has not allowed. It counts as unavailable, so that it is tried again once they are. */
export class RefusedHosts extends Failure {
  readonly origins: readonly string[];
  /** "the host a is", and each host as one word for a shell. */
  readonly subject: string;
  readonly words: readonly string[];

  constructor(origins: readonly string[]) {
    const sorted = [...new Set(origins)].sort(compareText);
    const hosts = sorted.map((origin) => origin.replace(/^https:\/\//, ""));
    const subject = hosts.length === 1 ? `the host ${hosts[0]} is` : `the hosts ${hosts.join(", ")} are`;
    // A URL's host may hold `$`, `;` or a backquote, and people paste this command into a shell.
    const words = hosts.map((host) =>
      /^[\w.:/-]+$/.test(host) ? host : `'${host.replaceAll("'", "'\\''")}'`,
    );
    super(
      "unavailable",
      `${subject} not allowed; to allow ${hosts.length === 1 ? "it" : "them"}, run: driftgate allow ${words.join(" ")}`,
    );
    this.origins = sorted;
    this.subject = subject;
    this.words = words;
  }
}

/** However it was wrapped. */
export function refusalIn(error: unknown): RefusedHosts | undefined {
  return error instanceof RefusedHosts
    ? error
    : error instanceof Failure
      ? refusalIn(error.cause)
      : undefined;
}

/** Like `Promise.all`, but it waits for all, reports every refused host together, and otherwise the first error in the list. */
export async function gather<T>(work: readonly Promise<T>[]): Promise<T[]> {
  const results = await Promise.allSettled(work);
  const refused = results.flatMap((result) =>
    result.status === "rejected" ? (refusalIn(result.reason)?.origins ?? []) : [],
  );
  if (refused.length > 0) throw new RefusedHosts(refused);
  return Promise.all(work);
}
