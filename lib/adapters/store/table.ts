import {
  type AttributeValue,
  BatchGetItemCommand,
  DynamoDBClient,
  UpdateItemCommand,
} from "@aws-sdk/client-dynamodb";
import { Superseded } from "../../service/state/store.ts";

export type Item = Record<string, AttributeValue>;

export type Table = { readonly client: DynamoDBClient; readonly name: string; readonly installation: string };

export type Key = { readonly partition: string; readonly sort: string };

/** The layout that docs/storage.md describes. Every item carries it. */
export const FORMAT = 1;

const BATCH_READ_KEYS = 100;
const BATCH_READ_ATTEMPTS = 8;

export class StoreError extends Error {
  override readonly name = "StoreError";
}

export function createDynamoClient(): DynamoDBClient {
  // The SDK's default is to wait for ever.
  return new DynamoDBClient({ requestHandler: { connectionTimeout: 3000, socketTimeout: 10_000 } });
}

export const text = (value: string): AttributeValue => ({ S: value });
export const number = (value: number): AttributeValue => ({ N: `${value}` });

export function partitionKey(table: Table, partition: string): AttributeValue {
  return text(`${table.installation}#${partition}`);
}

export function keyAttributes(table: Table, { partition, sort }: Key): Item {
  return { pk: partitionKey(table, partition), sk: text(sort) };
}

/** An item that a later release wrote is refused, never misread. */
export function checkFormat(item: Item): Item {
  if (Number(item.format?.N) <= FORMAT) return item;
  throw new StoreError(
    `item ${item.pk?.S} ${item.sk?.S} has format ${item.format?.N}; this release reads up to ${FORMAT}`,
  );
}

export function isConditionFailure(error: unknown): boolean {
  return error instanceof Error && error.name === "ConditionalCheckFailedException";
}

/** False if the write's condition failed. */
export async function wasAccepted(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (isConditionFailure(error)) return false;
    throw error;
  }
}

/** Ignores a failed condition, for a write that is then unnecessary. */
export async function unlessRefused(write: Promise<unknown>): Promise<void> {
  await wasAccepted(write);
}

export async function unlessSuperseded(write: Promise<unknown>): Promise<void> {
  try {
    await write;
  } catch (error) {
    throw isConditionFailure(error)
      ? new Superseded("a later lease has taken over", { cause: error })
      : error;
  }
}

/** Consistent reads, in the keys' order. Undefined means absent: a key that stays unprocessed is an error. */
export async function readItems(
  table: Table,
  keys: readonly Key[],
  abortSignal?: AbortSignal,
): Promise<(Item | undefined)[]> {
  const identify = (item: Item) => `${item.pk?.S}\n${item.sk?.S}`;
  const wanted = keys.map((key) => keyAttributes(table, key));
  const distinct = [...new Map(wanted.map((key) => [identify(key), key])).values()];
  const found = new Map<string, Item>();

  for (let start = 0; start < distinct.length; start += BATCH_READ_KEYS) {
    let unread = distinct.slice(start, start + BATCH_READ_KEYS);
    for (let fruitless = 0; unread.length > 0; ) {
      const command = new BatchGetItemCommand({
        RequestItems: { [table.name]: { Keys: unread, ConsistentRead: true } },
      });
      const reply = await table.client.send(command, { abortSignal });
      for (const item of reply.Responses?.[table.name] ?? []) found.set(identify(item), checkFormat(item));
      const left = reply.UnprocessedKeys?.[table.name]?.Keys ?? [];
      if (left.length === unread.length) {
        if (++fruitless === BATCH_READ_ATTEMPTS)
          throw new StoreError("the table keeps leaving keys unprocessed");
        await new Promise((resolve) => setTimeout(resolve, 10 * 2 ** fruitless));
      }
      unread = left;
    }
  }
  return wanted.map((key) => found.get(identify(key)));
}

type Update = {
  readonly set?: string;
  readonly remove?: string;
  readonly add?: string;
  readonly condition?: string;
  readonly names?: Record<string, string>;
  readonly values?: Item;
  /** The attribute that holds the item's fence, and this writer's fence number. */
  readonly fence?: readonly [attribute: string, fence: number];
};

/** Admission's items have several writers, so each writer updates only its own attributes. */
export async function updateAttributes(
  table: Table,
  key: Key,
  { set, remove, add, condition, names, values, fence }: Update,
  abortSignal?: AbortSignal,
): Promise<void> {
  const assignments = ["#format = :format", fence && "#fence = :fence", set];
  const conditions = [
    "(attribute_not_exists(pk) OR #format <= :format)",
    fence && "(attribute_not_exists(#fence) OR #fence <= :fence)",
    condition,
  ];
  const clauses = [
    `SET ${assignments.filter(Boolean).join(", ")}`,
    remove && `REMOVE ${remove}`,
    add && `ADD ${add}`,
  ];
  const command = new UpdateItemCommand({
    TableName: table.name,
    Key: keyAttributes(table, key),
    UpdateExpression: clauses.filter(Boolean).join(" "),
    ConditionExpression: conditions.filter(Boolean).join(" AND "),
    ExpressionAttributeNames: { ...names, "#format": "format", ...(fence && { "#fence": fence[0] }) },
    ExpressionAttributeValues: {
      ...values,
      ":format": number(FORMAT),
      ...(fence && { ":fence": number(fence[1]) }),
    },
  });
  await table.client.send(command, { abortSignal });
}
