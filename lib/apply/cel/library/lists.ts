import { equals, includes } from "../runtime/equality.ts";
import { callStandard } from "../runtime/standard.ts";
import { Fault, isHalted, isList, NO_OVERLOAD, type Result, type Value } from "../runtime/values.ts";
import { type Context, isAny, isInt, type Overload, overload } from "./overload.ts";

type List = readonly Value[];

const isLess = (a: Value, b: Value) => callStandard("_<_", [a, b]) === true;

/** Whether the items can be compared with each other. */
function isOrdered(list: List): boolean {
  return list.every((item) => typeof callStandard("_<_", [list[0] ?? null, item]) === "boolean");
}

function extreme(name: string, isBeyond: (item: Value, best: Value) => boolean): Overload {
  return overload(`.${name}`, [isList], ([list]) => {
    if (list.length === 0) return new Fault(`${name} called on empty list`);
    return isOrdered(list) ? list.reduce((best, item) => (isBeyond(item, best) ? item : best)) : NO_OVERLOAD;
  });
}

function sum([first = 0n, ...rest]: List): Result {
  if (typeof first === "string" || isList(first)) return NO_OVERLOAD;
  return rest.reduce<Result>(
    (total, item) => (isHalted(total) ? total : (callStandard("_+_", [total, item]) ?? NO_OVERLOAD)),
    first,
  );
}

function sortBy(list: List, keys: List, { meter }: Context): Result {
  meter.charge(list.length * Math.log2(list.length + 1));
  if (!isOrdered(keys)) return NO_OVERLOAD;
  return list
    .map((item, i) => ({ item, key: keys[i] ?? null }))
    .sort((a, b) => Number(isLess(b.key, a.key)) - Number(isLess(a.key, b.key)))
    .map(({ item }) => item);
}

function flatten(list: List, depth: bigint): List {
  return depth === 0n ? list : list.flatMap((item) => (isList(item) ? flatten(item, depth - 1n) : [item]));
}

export const LISTS: readonly Overload[] = [
  overload(".isSorted", [isList], ([list]) =>
    isOrdered(list) ? list.every((item, i) => i === 0 || !isLess(item, list[i - 1] ?? null)) : NO_OVERLOAD,
  ),
  overload(".sum", [isList], ([list]) => sum(list)),
  extreme("min", isLess),
  extreme("max", (item, best) => isLess(best, item)),
  overload(".indexOf", [isList, isAny], ([list, value], { meter }) =>
    BigInt(list.findIndex((item) => equals(item, value, meter) === true)),
  ),
  overload(".lastIndexOf", [isList, isAny], ([list, value], { meter }) =>
    BigInt(list.findLastIndex((item) => equals(item, value, meter) === true)),
  ),
  overload(".slice", [isList, isInt, isInt], ([list, start, end]) =>
    start < 0n || start > end || end > list.length
      ? new Fault("a slice is out of range")
      : list.slice(Number(start), Number(end)),
  ),
  overload(".flatten", [isList], ([list]) => flatten(list, 1n)),
  overload(".flatten", [isList, isInt], ([list, depth]) =>
    depth < 0n ? new Fault("level must be non-negative") : flatten(list, depth),
  ),
  overload(".distinct", [isList], ([list], { meter }) => {
    const kept: Value[] = [];
    for (const item of list) if (includes(kept, item, meter) !== true) kept.push(item);
    return kept;
  }),
  overload(".reverse", [isList], ([list]) => list.toReversed()),
  overload(".sort", [isList], ([list], context) => sortBy(list, list, context)),
  overload("@sortBy", [isList, isList], ([list, keys], context) => sortBy(list, keys, context)),
  overload("lists.range", [isInt], ([size], { meter }) => {
    const length = Math.max(Number(size), 0);
    meter.charge(length);
    return Array.from({ length }, (_, i) => BigInt(i));
  }),
];
