// The functions that can have an answer though their arguments hold unknowns. Each charges for its own work.

import { isPresent } from "../runtime/access.ts";
import { equals, includes } from "../runtime/equality.ts";
import {
  Fault,
  haltAmong,
  isList,
  Mapping,
  Optional,
  settle,
  Unknown,
  type Value,
} from "../runtime/values.ts";
import { type Context, isA, isAny, isText, type Overload, overload } from "./overload.ts";

const isMapping = isA(Mapping);
const isOptional = isA(Optional);

function containsAll(list: readonly Value[], items: readonly Value[], { meter }: Context) {
  return settle(false, items, (item) => includes(list, item, meter));
}

function presentValues([list]: readonly [readonly Value[]], { meter }: Context) {
  meter.charge(list.length);
  return list.every(isOptional)
    ? list.flatMap(({ value }) => (value === undefined ? [] : [value]))
    : undefined;
}

export const PARTIAL: readonly Overload[] = [
  overload("dyn", [isAny], ([value]) => value),
  overload("_==_", [isAny, isAny], ([a, b], { meter }) => equals(a, b, meter)),
  overload("_!=_", [isAny, isAny], ([a, b], { meter }) => {
    const same = equals(a, b, meter);
    return typeof same === "boolean" ? !same : same;
  }),
  overload("_in_", [isAny, isList], ([value, list], { meter }) =>
    // An unknown without clues may be an error, even beside an empty list.
    value instanceof Unknown && !value.clues ? value : includes(list, value, meter),
  ),
  overload("_in_", [isAny, isMapping], ([key, map]) => {
    const present = isPresent(map, key);
    return haltAmong([present]) ?? present;
  }),
  overload("_+_", [isList, isList], ([a, b], { meter }) => {
    meter.charge(a.length + b.length);
    return [...a, ...b];
  }),
  ...["size", ".size"].flatMap((name) => [
    overload(name, [isList], ([list]) => BigInt(list.length)),
    overload(name, [isMapping], ([map]) => map.gap?.derived ?? BigInt(map.entries.size)),
  ]),
  overload(".startsWith", [isA(Unknown), isText], ([{ clues }, start]) => {
    if (clues?.prefix === undefined) return undefined;
    return clues.prefix.startsWith(start) || (start.startsWith(clues.prefix) ? undefined : false);
  }),

  overload("sets.contains", [isList, isList], ([list, items], context) => containsAll(list, items, context)),
  overload("sets.equivalent", [isList, isList], ([a, b], context) =>
    settle(false, [containsAll(a, b, context), containsAll(b, a, context)], (answer) => answer),
  ),
  overload("sets.intersects", [isList, isList], ([a, b], { meter }) => {
    meter.charge(a.length);
    return settle(true, a, (item) => includes(b, item, meter));
  }),

  overload("optional.none", [], () => new Optional()),
  overload("optional.of", [isAny], ([value]) => haltAmong([value]) ?? new Optional(value)),
  overload(".hasValue", [isOptional], ([{ value }]) => value !== undefined),
  overload(".value", [isOptional], ([{ value }]) =>
    value === undefined ? new Fault("optional.none() dereference") : value,
  ),
  overload(".first", [isList], ([list]) => new Optional(list[0])),
  overload(".last", [isList], ([list]) => new Optional(list.at(-1))),
  overload("optional.unwrap", [isList], presentValues),
  overload(".unwrapOpt", [isList], presentValues),
];
