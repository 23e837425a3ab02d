import type { Meter } from "./meter.ts";
import { callStandard } from "./standard.ts";
import { type Fault, isList, Mapping, Opaque, Optional, settle, Unknown, type Value } from "./values.ts";

type Answer = boolean | Unknown | Fault;

/** Values of different types are unequal, but for numbers. Two that differ in a known part are unequal too. */
export function equals(a: Value, b: Value, meter: Meter): Answer {
  meter.charge(1);
  if (a instanceof Unknown) return equalsUnknown(a, b);
  if (b instanceof Unknown) return equalsUnknown(b, a);
  if (typeof a === "string") meter.chargeText(typeof b === "string" ? Math.min(a.length, b.length) : 0);
  if (typeof a === "string" || typeof a === "boolean" || a === null) return a === b;
  if (isList(a))
    return (
      isList(b) &&
      a.length === b.length &&
      settle(false, a.keys(), (i) => equals(a[i] ?? null, b[i] ?? null, meter))
    );
  if (a instanceof Mapping) return b instanceof Mapping && equalMappings(a, b, meter);
  if (a instanceof Optional) {
    if (!(b instanceof Optional)) return false;
    return a.value === undefined || b.value === undefined
      ? a.value === b.value
      : equals(a.value, b.value, meter);
  }
  if (a instanceof Opaque) return b instanceof Opaque && a.type === b.type && a.identity === b.identity;
  if (a instanceof Uint8Array) meter.chargeText(a.length);
  return callStandard("_==_", [a, b]) === true;
}

export function includes(list: readonly Value[], value: Value, meter: Meter): Answer {
  return settle(true, list, (item) => equals(value, item, meter));
}

function equalsUnknown(unknown: Unknown, other: Value): Answer {
  const { prefix, unlike, id } = unknown.clues ?? {};
  if (other instanceof Unknown) return (id !== undefined && id === other.clues?.id) || unknown.derived;
  const mayEqual = prefix === undefined || (typeof other === "string" && other.startsWith(prefix));
  return mayEqual && other !== unlike && unknown.derived;
}

function equalMappings(a: Mapping, b: Mapping, meter: Meter): Answer {
  const keys = new Set([a, b].flatMap(({ entries, doubtful }) => [...entries.keys(), ...doubtful.keys()]));
  meter.charge(keys.size);
  const listed = settle(false, keys, (key) => {
    const left = a.entries.get(key);
    const right = b.entries.get(key);
    if (left !== undefined && right !== undefined) return equals(left, right, meter);
    const mayLeft = a.doubtful.get(key);
    const mayRight = b.doubtful.get(key);
    if (mayLeft && mayRight) return equalsUnknown(mayLeft, mayRight);
    return mayLeft ?? mayRight ?? (left === undefined ? a : b).has(key);
  });
  return listed === true ? (a.others ?? b.others ?? true) : listed;
}
