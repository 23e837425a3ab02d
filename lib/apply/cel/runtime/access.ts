import { isCelUint } from "@bufbuild/cel";
import {
  Fault,
  haltAmong,
  isHalted,
  isList,
  type Key,
  Mapping,
  Native,
  NO_OVERLOAD,
  Optional,
  type Result,
  Unknown,
  type Value,
} from "./values.ts";

/** Numbers of any type are the same key if they are equal. */
export function toKey(value: Result): Key | undefined {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : undefined;
  if (value instanceof Native) return isCelUint(value.value) ? value.value.value : undefined;
  return typeof value === "object" ? undefined : value;
}

/** `has(a.b)`. A value that is no container, such as null, has nothing. */
export function isPresent(operand: Result, key: Result): boolean | Fault | Unknown {
  const container = operand instanceof Optional ? (operand.value ?? null) : operand;
  const halt = haltAmong([container, key]);
  if (halt) return halt;
  const known = toKey(key);
  if (isList(container))
    return typeof known === "bigint" ? known >= 0n && known < container.length : NO_OVERLOAD;
  return container instanceof Mapping && known !== undefined && container.has(known);
}

/** `a.b` and `a[b]`. After one optional step, as in `a.?b.c`, every later step is optional. */
export function access(operand: Result, key: Result, isOptional: boolean): Result {
  const present = isPresent(operand, key);
  if (isHalted(present)) return present instanceof Unknown ? present.derived : present;
  const container = operand instanceof Optional ? operand.value : operand;
  const known = toKey(key);
  const value = present && known !== undefined ? childOf(container, known) : undefined;
  if (isOptional || operand instanceof Optional) return new Optional(value);
  if (value !== undefined) return value;
  return new Fault(`${isList(container) ? "index out of bounds" : "no such key"}: ${known ?? ""}`);
}

function childOf(container: Result | undefined, key: Key): Value | undefined {
  if (isList(container)) return container[Number(key)];
  return container instanceof Mapping ? container.entries.get(key) : undefined;
}
