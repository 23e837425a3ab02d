import { invalidInput } from "../../base/failure.ts";
import {
  ITEM_BYTES,
  reserveBytes,
  spendBytes,
  spendSteps,
  type TemplateContext,
} from "../runtime/context.ts";
import { type Functions, fixed, selecting, variadic, withMustTwins } from "../runtime/signature.ts";
import {
  deepEqual,
  isList,
  isTrue,
  type List,
  listOf,
  nilIfEmpty,
  sameListType,
  type Value,
  wrongType,
} from "../runtime/values.ts";
import { toInteger } from "./convert.ts";

function contains(list: List, wanted: Value, context: TemplateContext): boolean {
  return list.some((item) => deepEqual(item, wanted, context));
}

function keep(list: List, test: (item: Value) => boolean, context: TemplateContext): List {
  spendSteps(context, list.length);
  return list.filter(test);
}

function unique(list: List, context: TemplateContext): List {
  const scalars = new Set<Value>();
  const others: Value[] = [];
  const isNew = (item: Value) => {
    if (typeof item === "string") spendSteps(context, item.length >> 4);
    if (typeof item !== "object" && !Number.isNaN(item)) return scalars.size < scalars.add(item).size;
    return !contains(others, item, context) && others.push(item) > 0;
  };
  return keep(list, isNew, context);
}

function slice(list: List, bounds: List): Value {
  if (list.length === 0) return null;
  const [start = 0, end = list.length] = bounds.map((bound) => Number(toInteger(bound)));
  if (start < 0 || start > end || end > list.length) throw invalidInput("slice index out of bounds");
  return sameListType(list, list.slice(start, end));
}

function chunk(size: number, list: List, context: TemplateContext): List {
  if (size <= 0) throw invalidInput("the size must be positive");
  const count = Math.ceil(list.length / size);
  spendBytes(context, (list.length + 2 * count) * ITEM_BYTES);
  const chunks = Array.from({ length: count }, (_, index) => list.slice(index * size, (index + 1) * size));
  return listOf("[]interface {}", chunks);
}

const list = variadic([], "any", (items) => items);
const append = fixed(["list", "any"], (items, item) => [...items, item]);

export const listFunctions: Functions = {
  list,
  tuple: list,
  concat: variadic([], "list", (lists, context) => {
    reserveBytes(context, ITEM_BYTES * lists.reduce((total, items) => total + items.length, 0));
    return nilIfEmpty(lists.flat());
  }),
  ...withMustTwins({
    append,
    push: append,
    prepend: fixed(["list", "any"], (items, item) => [item, ...items]),
    first: selecting(fixed(["list"], (items) => items[0] ?? null)),
    last: selecting(fixed(["list"], (items) => items.at(-1) ?? null)),
    rest: fixed(["list"], (items) => (items.length === 0 ? nilIfEmpty([]) : items.slice(1))),
    initial: fixed(["list"], (items) => (items.length === 0 ? nilIfEmpty([]) : items.slice(0, -1))),
    reverse: fixed(["list"], (items) => items.toReversed()),
    compact: fixed(["list"], (items, context) => keep(items, (item) => isTrue(item, context), context)),
    uniq: fixed(["list"], unique),
    without: variadic(["list"], "any", (items, unwanted, context) =>
      keep(items, (item) => !contains(unwanted, item, context), context),
    ),
    has: fixed(["any", "any"], (wanted, items, context) => {
      if (items !== null && !isList(items)) throw wrongType("a list", items);
      return contains(items ?? [], wanted, context);
    }),
    slice: variadic(["list"], "any", slice),
    chunk: fixed(["int", "list"], chunk),
  }),
};
