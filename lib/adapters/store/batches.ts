import type { Batch, BatchResult, BatchStore } from "../../service/state/batch-store.ts";
import { LEASE } from "./leases.ts";
import {
  deleteItem,
  EXISTS,
  expiryAfter,
  type Key,
  number,
  type Table,
  unlessRefused,
  updateAttributes,
  wasAccepted,
} from "./table.ts";
import { decode, getItem, getValue, listItems, putOnce } from "./values.ts";

const BATCHES = "batches";
const LIFE_SECONDS = 24 * 3600;

// Workers poll the listing, so the large tasks and result are separate items.
const listingKey = (id: string): Key => ({ partition: BATCHES, sort: id });
const partKey = (id: string, sort: "tasks" | "result"): Key => ({ partition: `batch#${id}`, sort });
const expiry = (now: number) => expiryAfter(LIFE_SECONDS, now);

export function batchStore(table: Table): BatchStore {
  const hold = (id: string, until: number, condition: string) =>
    updateAttributes(table, listingKey(id), { set: { heldUntil: number(until) }, condition });
  return {
    async offerBatch(batch, now) {
      await putOnce(table, partKey(batch.id, "tasks"), batch, expiry(now));
      await putOnce(table, listingKey(batch.id), { id: batch.id, fence: batch.fence }, expiry(now));
    },

    async listOpenBatches() {
      const open = (await listItems(table, BATCHES)).filter(({ heldUntil }) => !heldUntil);
      return Promise.all(open.map((item) => decode<Pick<Batch, "id" | "fence">>(table, item)));
    },

    takeBatch: (id, until) => wasAccepted(hold(id, until, `${EXISTS} AND attribute_not_exists(heldUntil)`)),
    holdBatch: (id, until) => unlessRefused(hold(id, until, EXISTS)),
    getBatch: (id) => getValue(table, partKey(id, "tasks")),
    finishBatch: (id, result, now) => putOnce(table, partKey(id, "result"), result, expiry(now)),

    async checkBatch(id) {
      // Read the listing before the result. An expired hold without a result then means an abandoned batch.
      const listing = await getItem(table, listingKey(id));
      if (listing && !listing.heldUntil) return {};
      const result = await getValue<BatchResult>(table, partKey(id, "result"));
      return { heldUntil: Number(listing?.heldUntil?.N ?? 0), result };
    },

    dropBatch: (id) => deleteItem(table, listingKey(id)),
    latestFence: async () => Number((await getItem(table, LEASE))?.fence?.N ?? 0),
  };
}
