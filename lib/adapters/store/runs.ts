import { UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { digest } from "../../base/digest.ts";
import type { ActivityStore } from "../../service/state/activity.ts";
import type { Trigger } from "../../service/state/records.ts";
import type { RunStore } from "../../service/state/store.ts";
import { type Item, type Key, keyAttributes, number, type Table, unlessSuperseded } from "./table.ts";
import {
  decode,
  deleteFenced,
  getItem,
  getValue,
  listItems,
  listValues,
  putOnce,
  putUnlessOlder,
} from "./values.ts";

const RESULT_SECONDS = 7 * 24 * 3600;

const queuedKey = (id: string): Key => ({ partition: "queue", sort: id });
const resultKey = (id: string): Key => ({ partition: `run#${id}`, sort: "result" });

export const resultExpiry = (now: number) => Math.floor(now / 1000) + RESULT_SECONDS;

export async function getUnexpired<T>(table: Table, key: Key, now: number): Promise<T | undefined> {
  const item = await getItem(table, key);
  // DynamoDB removes an expired item days later, and its chunks may go first.
  return item && Number(item.expiresAt?.N) > now / 1000 ? decode<T>(table, item) : undefined;
}

const attemptsOf = (item: Item) => Number(item.attempts?.N ?? 0);

/** The jobs queued in a partition, each with its number of attempts. */
export async function listJobs<Job>(
  table: Table,
  partition: string,
): Promise<(Job & { attempts: number })[]> {
  const items = await listItems(table, partition);
  return Promise.all(
    items.map(async (item) => ({ ...(await decode<Job>(table, item)), attempts: attemptsOf(item) })),
  );
}

export function runStore(table: Table): RunStore {
  const queued = (id: string) => ({ TableName: table.name, Key: keyAttributes(table, queuedKey(id)) });
  return {
    queueRun: ({ id, trigger }) => putOnce(table, queuedKey(id), trigger),

    oldestQueuedRunId: async () => (await listItems(table, "queue", { limit: 1 }))[0]?.sk?.S,

    async getQueuedRun(id) {
      const item = await getItem(table, queuedKey(id));
      return item && { id, trigger: await decode<Trigger>(table, item), attempts: attemptsOf(item) };
    },

    countAttempt: (id, fence) =>
      unlessSuperseded(
        table.client.send(
          new UpdateItemCommand({
            ...queued(id),
            UpdateExpression: "SET fence = :fence ADD attempts :one",
            ConditionExpression: "attribute_exists(pk) AND (attribute_not_exists(fence) OR fence <= :fence)",
            ExpressionAttributeValues: { ":fence": number(fence), ":one": number(1) },
          }),
        ),
      ),

    forgiveAttempts: (id, fence) =>
      unlessSuperseded(
        table.client.send(
          new UpdateItemCommand({
            ...queued(id),
            UpdateExpression: "SET attempts = :one",
            ConditionExpression: "fence = :fence",
            ExpressionAttributeValues: { ":fence": number(fence), ":one": number(1) },
          }),
        ),
      ),

    async finishRun(result, fence, now) {
      await putOnce(table, resultKey(result.id), result, resultExpiry(now));
      await deleteFenced(table, queuedKey(result.id), fence);
    },

    getRunResult: (id, now) => getUnexpired(table, resultKey(id), now),
  };
}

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
