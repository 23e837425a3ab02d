import { mapBounded } from "../../base/map-bounded.ts";

const WRITES_AT_ONCE = 8;

export async function writeAll<T>(items: Iterable<T>, write: (item: T) => Promise<void>): Promise<void> {
  await mapBounded(items, WRITES_AT_ONCE, write);
}
