import pLimit from "p-limit";
import { allFinished } from "./concurrency.ts";

/**
 * Maps at most `atOnce` items at a time, and keeps their order. After a failure it starts nothing more, since the rest
 * would fail too, and slowly. It then fails as `allFinished` does, so the error is the same in every run.
 */
export function mapBounded<T, U>(
  items: Iterable<T>,
  atOnce: number,
  work: (item: T) => Promise<U>,
): Promise<U[]> {
  const limit = pLimit(atOnce);
  let failure: { error: unknown } | undefined;
  async function guarded(item: T): Promise<U> {
    if (failure) throw failure.error;
    return work(item).catch((error) => {
      failure ??= { error };
      throw error;
    });
  }
  return allFinished([...items].map((item) => limit(guarded, item)));
}
