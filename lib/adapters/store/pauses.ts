import { invalidInput } from "../../base/failure.ts";
import { isActive, type Pause, pauseId } from "../../guard/pause.ts";
import type { PauseStore } from "../../service/state/guard-store.ts";
import { clusterKey } from "./guard-reader.ts";
import { deleteItem, type Key, number, type Table, text, unlessRefused, updateAttributes } from "./table.ts";
import { getItem, listValues } from "./values.ts";

const PAUSES = "pauses";
const recordKey = (pause: Pause): Key => ({ partition: PAUSES, sort: pauseId(pause) });
const copyName = (pause: Pause) => `pause:${pauseId(pause)}`;

// A cluster's item is read on every review. There is always room to pause a whole cluster.
const MAX_APPLICATION_PAUSES = 100;

export function pauseStore(table: Table): PauseStore {
  /** An attribute has no TTL, so each new pause removes the pauses that have ended. */
  async function makeRoom(cluster: string, pause: Pause, now: number): Promise<void> {
    let others = 0;
    for (const [name, value] of Object.entries((await getItem(table, clusterKey(cluster))) ?? {})) {
      if (!name.startsWith("pause:") || name === copyName(pause)) continue;
      if (isActive(JSON.parse(value.S ?? ""), now)) others++;
      else {
        // `expect` spares a pause that has been renewed meanwhile.
        const removal = { remove: [name], expect: { [name]: value } };
        await unlessRefused(updateAttributes(table, clusterKey(cluster), removal));
      }
    }
    if (others >= MAX_APPLICATION_PAUSES && "application" in pause)
      throw invalidInput(
        `${others} pauses are in force on this cluster; resume some, or pause it whole with --cluster`,
      );
  }

  return {
    listPauses: () => listValues(table, PAUSES),

    // The record is written first and removed last, so `status` and `resume` can find every pause that is in force.
    async putPause(record, now) {
      const { pause, clusters } = record;
      for (const cluster of clusters) await makeRoom(cluster, pause, now);
      const expiresAt = number(Math.ceil(Date.parse(pause.until) / 1000));
      await updateAttributes(table, recordKey(pause), {
        set: { json: text(JSON.stringify(record)), expiresAt },
      });
      const copy = { [copyName(pause)]: text(JSON.stringify(pause)) };
      for (const cluster of clusters) await updateAttributes(table, clusterKey(cluster), { set: copy });
    },

    async removePause({ pause, clusters }) {
      for (const cluster of clusters)
        await updateAttributes(table, clusterKey(cluster), { remove: [copyName(pause)] });
      await deleteItem(table, recordKey(pause));
    },
  };
}
