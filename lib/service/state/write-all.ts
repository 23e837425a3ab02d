import pLimit from "p-limit";
import { allFinished } from "../../base/concurrency.ts";

const WRITES_AT_ONCE = 8;

export async function writeAll<T>(items: Iterable<T>, write: (item: T) => Promise<void>): Promise<void> {
  const limit = pLimit(WRITES_AT_ONCE);
  // After one failure the rest are not begun: they would fail too, and slowly.
  let failed = false;
  const guarded = (item: T) =>
    failed
      ? undefined
      : write(item).catch((error) => {
          failed = true;
          throw error;
        });
  await allFinished([...items].map((item) => limit(guarded, item)));
}
