import { Failure } from "../../base/failure.ts";
import { describeError } from "./describe-error.ts";
import type { Log } from "./ports.ts";

/** Whatever goes wrong with one application's or set's own content, even a bug of ours, fails that one alone. */
export function contained<T>(
  work: Promise<T>,
  log: Log,
  about: Record<string, string>,
): Promise<T | Failure> {
  return work.catch((error) => {
    if (error instanceof Failure) return error;
    log.error("internal error", { ...about, ...describeError(error) });
    return new Failure("unavailable", "an internal error occurred; the worker's log says where");
  });
}
