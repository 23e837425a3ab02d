import type { Store } from "../../service/state/store.ts";
import { accessStore } from "./access.ts";
import { activityStore } from "./activity.ts";
import { batchStore } from "./batches.ts";
import { expiryStore } from "./expiry.ts";
import { fleetStore } from "./fleet.ts";
import { guardReader } from "./guard-reader.ts";
import { guardWriter } from "./guard-writer.ts";
import { leaseStore } from "./leases.ts";
import { pauseStore } from "./pauses.ts";
import { pullStore } from "./pulls.ts";
import { recordReader } from "./record-reader.ts";
import { recorder } from "./recorder.ts";
import { runStore } from "./runs.ts";
import { syncStore } from "./syncs.ts";
import type { Table } from "./table.ts";

export function createStore(table: Table): Store {
  return {
    ...leaseStore(table),
    ...runStore(table),
    ...pullStore(table),
    ...syncStore(table),
    ...batchStore(table),
    ...fleetStore(table),
    ...expiryStore(table),
    ...guardReader(table),
    ...guardWriter(table),
    ...accessStore(table),
    ...recorder(table),
    ...recordReader(table),
    ...pauseStore(table),
    ...activityStore(table),
  };
}
