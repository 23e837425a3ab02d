// The macros that bind variables: `all`, `exists`, `map` and the like, with one variable or two.

import type { Call, Expression } from "../syntax/parse.ts";
import { toKey } from "./access.ts";
import {
  Fault,
  haltAmong,
  isHalted,
  isList,
  type Key,
  Mapping,
  NO_OVERLOAD,
  Optional,
  type Result,
  settle,
  Unknown,
  type Value,
} from "./values.ts";

export type Locals = readonly (readonly [name: string, value: Value])[];

export type Host = {
  evaluate(expression: Expression, locals: Locals): Result;
  call(name: string, args: readonly Result[]): Result;
  charge(cost: number): void;
};

/** One turn of a loop. `doubt` is set if its key may not exist. */
type Turn = { readonly key: Key; readonly item: Value; readonly doubt?: Unknown };

type Loop = {
  readonly turns: readonly Turn[];
  /** Set if there may be turns of which nothing is known. */
  readonly others?: Unknown;
  /** What a single variable is bound to: a list's item, or a map's key. */
  element(turn: Turn): Value;
  /** The macro's condition in one turn, if it has one, and its last argument. */
  guard(turn: Turn): Result;
  body(turn: Turn): Result;
  readonly host: Host;
};

type Macro = {
  /** By the number of arguments, how many of them are variables. */
  readonly variables: Readonly<Record<number, number>>;
  run(loop: Loop): Result;
};

const ONE = { 2: 1 };
const TWO = { 3: 2, 4: 2 };
const EITHER = { 2: 1, 3: 2 };

const LOOPS = new Map<string, Macro>(
  Object.entries({
    all: { variables: EITHER, run: (loop) => quantify(false, loop) },
    exists: { variables: EITHER, run: (loop) => quantify(true, loop) },
    exists_one: { variables: EITHER, run: existsOne },
    existsOne: { variables: EITHER, run: existsOne },
    filter: { variables: ONE, run: filter },
    map: { variables: { 2: 1, 3: 1 }, run: transformList },
    transformList: { variables: TWO, run: transformList },
    transformMap: { variables: TWO, run: transformMap },
    transformMapEntry: { variables: TWO, run: transformMapEntry },
    sortBy: { variables: ONE, run: sortBy },
  } satisfies Record<string, Macro>),
);

/** Undefined if the call is no such macro. */
export function runMacro({ name, target, args }: Call, host: Host): Result | undefined {
  const last = args.at(-1);
  const macro = LOOPS.get(name);
  const isOptionalMap = (name === "optMap" || name === "optFlatMap") && args.length === 2;
  const count = isOptionalMap ? 1 : macro?.variables[args.length];
  if (!target || !last || !count) return undefined;
  const names = args.slice(0, count).flatMap((each) => (each.kind === "name" ? each.name : []));
  const [first, second] = names;
  if (first === undefined || names.length < count) return undefined;

  const range = host.evaluate(target, []);
  if (isHalted(range)) return haltAmong([range]);
  if (!macro) {
    if (!(range instanceof Optional)) return NO_OVERLOAD;
    if (range.value === undefined) return range;
    const mapped = host.evaluate(last, [[first, range.value]]);
    return name === "optMap" ? host.call("optional.of", [mapped]) : mapped;
  }
  if (!isList(range) && !(range instanceof Mapping)) return NO_OVERLOAD;

  const turns = turnsOver(range);
  host.charge(turns.length);
  const element = ({ key, item }: Turn) => (isList(range) ? item : key);
  const localsOf = (turn: Turn): Locals =>
    second === undefined
      ? [[first, element(turn)]]
      : [
          [first, turn.key],
          [second, turn.item],
        ];
  const condition = args.length > count + 1 ? args[count] : undefined;
  return macro.run({
    turns,
    element,
    others: isList(range) ? undefined : range.others?.derived,
    guard: (turn) => (condition ? host.evaluate(condition, localsOf(turn)) : true),
    body: (turn) => host.evaluate(last, localsOf(turn)),
    host,
  });
}

function turnsOver(range: readonly Value[] | Mapping): Turn[] {
  if (isList(range)) return range.map((item, i) => ({ key: BigInt(i), item }));
  return [
    ...[...range.entries].map(([key, item]) => ({ key, item })),
    ...[...range.doubtful].map(([key, doubt]) => ({ key, item: doubt, doubt: doubt.derived })),
  ];
}

function quantify(decisive: boolean, { turns, others, body }: Loop): Result {
  const listed = settle(decisive, turns, (turn) => {
    const result = body(turn);
    return result === !decisive ? result : (turn.doubt ?? result);
  });
  return listed === decisive ? listed : (others ?? listed);
}

/** The turns that pass the guard, each with its body's value. */
function collect({ turns, others, guard, body }: Loop): (readonly [Turn, Value])[] | Fault | Unknown {
  const kept: (readonly [Turn, Value])[] = [];
  let unknown = others;
  for (const turn of turns) {
    const passes = guard(turn);
    if (passes === false) continue;
    const result = turn.doubt ?? (passes === true ? body(turn) : (haltAmong([passes]) ?? NO_OVERLOAD));
    if (result instanceof Fault) return result;
    // An unknown with clues is a field that exists, so the list that holds it still has a known length.
    if (result instanceof Unknown && !result.clues) unknown ??= result;
    else kept.push([turn, result]);
  }
  return unknown ?? kept;
}

function transformList(loop: Loop): Result {
  const kept = collect(loop);
  return isHalted(kept) ? kept : kept.map(([, value]) => value);
}

function filter(loop: Loop): Result {
  return transformList({ ...loop, guard: loop.body, body: loop.element });
}

function existsOne(loop: Loop): Result {
  const kept = filter(loop);
  return isList(kept) ? kept.length === 1 : kept;
}

function transformMap(loop: Loop): Result {
  const kept = collect(loop);
  return isHalted(kept) ? kept : new Mapping(kept.map(([{ key }, value]) => [key, value]));
}

function transformMapEntry(loop: Loop): Result {
  const parts = transformList(loop);
  if (!isList(parts)) return parts;
  const entries: [Value, Value][] = [];
  for (const part of parts) {
    if (!(part instanceof Mapping)) return haltAmong([part]) ?? NO_OVERLOAD;
    if (part.gap) return part.gap.derived;
    loop.host.charge(part.entries.size);
    for (const entry of part.entries) entries.push(entry);
  }
  const joined = mappingOf(entries);
  const isRepeated = joined instanceof Mapping && joined.entries.size < entries.length;
  return isRepeated ? new Fault("insert failed: a key already exists") : joined;
}

function sortBy(loop: Loop): Result {
  return loop.host.call("@sortBy", [loop.turns.map(({ item }) => item), transformList(loop)]);
}

export function mappingOf(entries: readonly (readonly [Value, Value])[]): Result {
  const mapping = new Mapping();
  for (const [written, value] of entries) {
    const key = toKey(written);
    if (key === undefined) return haltAmong([written]) ?? NO_OVERLOAD;
    mapping.entries.set(key, value);
  }
  return mapping;
}
