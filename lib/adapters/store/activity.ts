import { digest } from "../../base/digest.ts";
import type { ActivityStore } from "../../service/state/activity.ts";
import type { Key, Table } from "./table.ts";
import { getValue, listValues, putUnlessOlder } from "./values.ts";

const IMPORT: Key = { partition: "import", sort: "last" };

export function activityStore(table: Table): ActivityStore {
  return {
    noteImport: (record) => putUnlessOlder(table, IMPORT, record),
    getLastImport: () => getValue(table, IMPORT),
    noteDelivery: (record) =>
      putUnlessOlder(table, { partition: "deliveries", sort: digest(record.repositories) }, record),
    listDeliveries: () => listValues(table, "deliveries"),
  };
}
