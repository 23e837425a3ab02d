import type { ExpiryStore } from "../../service/state/store.ts";
import { revisionKey } from "./fleet.ts";
import {
  deleteItem,
  EXISTS,
  expiryAfter,
  type Key,
  number,
  type Table,
  unlessRefused,
  updateAttributes,
} from "./table.ts";
import { CHUNKED, type Chunked, chunkKey, decode, getItem, listItems } from "./values.ts";

const OLD_PLAN_SECONDS = 90 * 24 * 3600;
// Longer than any invocation, which may still be reading the chunks, or may not have written their owner yet.
const GRACE_MILLISECONDS = 3600 * 1000;

export function expiryStore(table: Table): ExpiryStore {
  /** Sets a time on an item that still exists. Without a time, removes the attribute. */
  function mark(key: Key, attribute: string, time: number | undefined): Promise<void> {
    const change = time === undefined ? { remove: [attribute] } : { set: { [attribute]: number(time) } };
    return unlessRefused(updateAttributes(table, key, { ...change, condition: EXISTS }));
  }

  return {
    async expirePlans(application, current, now) {
      const { partition } = revisionKey(application, 0, "plans");
      for (const { sk, expiresAt } of await listItems(table, partition)) {
        const key = { partition, sort: sk?.S ?? "" };
        const isOld = Number(key.sort) < current;
        if (isOld === !!expiresAt) continue;
        // A revision can become current again, if the publication that replaced it is undone.
        await mark(key, "expiresAt", isOld ? expiryAfter(OLD_PLAN_SECONDS, now) : undefined);
      }
    },

    async dropUnusedChunks(prefix, now) {
      for (const listing of await listItems(table, CHUNKED, { prefix })) {
        const key = { partition: CHUNKED, sort: listing.sk?.S ?? "" };
        const { owner, count } = await decode<Chunked>(table, listing);
        const isUsed = (await getItem(table, owner))?.chunks?.S === key.sort;
        const unusedSince = listing.unusedSince && Number(listing.unusedSince.N);
        if (!isUsed && unusedSince !== undefined) {
          if (now < unusedSince + GRACE_MILLISECONDS) continue;
          for (let index = 0; index < count; index++) await deleteItem(table, chunkKey(key.sort, index));
          await deleteItem(table, key);
        } else if (!isUsed || unusedSince !== undefined) {
          await mark(key, "unusedSince", isUsed ? undefined : now);
        }
      }
    },
  };
}
