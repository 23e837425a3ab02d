import { UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { FORMAT, type Item, type Key, keyAttributes, number, type Table } from "./table.ts";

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
