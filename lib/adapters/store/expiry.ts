import type { ExpiryStore } from "../../service/state/store.ts";
import { revisionKey } from "./fleet.ts";
import { number, type Table, unlessRefused, updateAttributes } from "./table.ts";
import { CHUNKED, type Chunked, chunkKey, decode, deleteItem, getItem, listItems } from "./values.ts";

const OLD_PLAN_SECONDS = 90 * 24 * 3600;
// Longer than any invocation, which may still be reading the chunks, or may not have written their owner yet.
const GRACE_MILLISECONDS = 3600 * 1000;

export function expiryStore(table: Table): ExpiryStore {
  return {
    async expirePlans(application, current, now) {
      const { partition } = revisionKey(application, 0, "plans");
      for (const { sk, expiresAt } of await listItems(table, partition)) {
        const key = { partition, sort: sk?.S ?? "" };
        const isOld = Number(key.sort) < current;
        if (isOld === !!expiresAt) continue;
        // A revision can become current again, if the publication that replaced it is undone.
        const change = isOld
          ? { set: "expiresAt = :at", values: { ":at": number(Math.floor(now / 1000) + OLD_PLAN_SECONDS) } }
          : { remove: "expiresAt" };
        await unlessRefused(updateAttributes(table, key, { ...change, condition: "attribute_exists(pk)" }));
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
          const change = isUsed
            ? { remove: "unusedSince" }
            : { set: "unusedSince = :now", values: { ":now": number(now) } };
          await unlessRefused(updateAttributes(table, key, { ...change, condition: "attribute_exists(pk)" }));
        }
      }
    },
  };
}
