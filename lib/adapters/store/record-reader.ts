import type { Incident } from "../../guard/incident.ts";
import type { RecordReader } from "../../service/state/guard-store.ts";
import { DRIFTED, INCIDENTS } from "./recorder.ts";
import type { Table } from "./table.ts";
import { decode, listItems } from "./values.ts";

export function recordReader(table: Table): RecordReader {
  return {
    async listIncidents(now, application) {
      const items = await listItems(table, INCIDENTS, { prefix: application && `${application}#` });
      return Promise.all(
        // DynamoDB takes days to remove what has expired.
        items
          .filter(({ expiresAt }) => Number(expiresAt?.N) * 1000 > now)
          .map(async (item) => ({
            ...(await decode<Incident>(table, item)),
            first: item.first?.S ?? "",
            last: item.last?.S ?? "",
            count: Number(item.count?.N),
          })),
      );
    },

    listDrifted: async () => (await listItems(table, DRIFTED)).flatMap(({ sk }) => sk?.S ?? []),
  };
}
