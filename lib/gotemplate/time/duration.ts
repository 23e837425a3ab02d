import { invalidInput } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { fitsInt64 } from "../runtime/literals.ts";
import { fixed } from "../runtime/signature.ts";
import { type GoFunction, int64, TypedInteger } from "../runtime/values.ts";

export const MICROSECOND = 1000n;
export const MILLISECOND = 1000n * MICROSECOND;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

const MAX_DURATION = 2n ** 63n - 1n;
const UNITS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: MICROSECOND,
  "\u00b5s": MICROSECOND,
  "\u03bcs": MICROSECOND,
  ms: MILLISECOND,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};

export function absolute(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** Division that rounds down, also below zero. */
export function floorDivide(value: bigint, unit: bigint): bigint {
  return value / unit - (value % unit < 0n ? 1n : 0n);
}

/** Nanoseconds, from text such as `-1h30m`. */
export function parseDuration(text: string): bigint {
  const unsigned = text.replace(/^[-+]/, "");
  if (unsigned === "0") return 0n;
  let total = 0n;
  const unread = unsigned.replace(
    /(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?([^\d.]+)/gy,
    (term, whole: string, fraction = "", name: string) => {
      const unit = own(UNITS, name);
      if (unit === undefined) return term;
      total += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
      return "";
    },
  );
  if (text.startsWith("-")) total = -total;
  if (unsigned === "" || unread !== "" || !fitsInt64(total)) throw invalidInput("invalid duration");
  return total;
}

function decimal(nanoseconds: bigint, unit: bigint): string {
  const fraction = String(unit + (nanoseconds % unit))
    .slice(1)
    .replace(/0+$/, "");
  return `${nanoseconds / unit}${fraction && `.${fraction}`}`;
}

export function formatDuration(nanoseconds: bigint): string {
  if (nanoseconds < 0n) return `-${formatDuration(-nanoseconds)}`;
  if (nanoseconds === 0n) return "0s";
  if (nanoseconds < MICROSECOND) return `${nanoseconds}ns`;
  if (nanoseconds < MILLISECOND) return `${decimal(nanoseconds, MICROSECOND)}\u00b5s`;
  if (nanoseconds < SECOND) return `${decimal(nanoseconds, MILLISECOND)}ms`;
  const hours = nanoseconds >= HOUR ? `${nanoseconds / HOUR}h` : "";
  const minutes = nanoseconds >= MINUTE ? `${(nanoseconds % HOUR) / MINUTE}m` : "";
  return `${hours}${minutes}${decimal(nanoseconds % MINUTE, SECOND)}s`;
}

/** Go's `time.Duration`. It stops at about 292 years either way. */
export class Duration extends TypedInteger {
  constructor(nanoseconds: bigint) {
    const limit = nanoseconds < 0n ? -MAX_DURATION - 1n : MAX_DURATION;
    super(fitsInt64(nanoseconds) ? nanoseconds : limit, "time.Duration", "int64");
  }

  override toString(): string {
    return formatDuration(this.value);
  }

  /** Halves round away from zero. */
  rounded(unit: bigint): Duration {
    if (unit <= 0n) return this;
    return new Duration(((2n * this.value + (this.value < 0n ? -unit : unit)) / (2n * unit)) * unit);
  }

  override method(name: string): GoFunction | undefined {
    return own(METHODS, name)?.(this);
  }
}

type Method = (duration: Duration) => GoFunction;

function fractionalCount(unit: bigint): Method {
  return ({ value }) => fixed([], () => Number(value / unit) + Number(value % unit) / Number(unit));
}

function wholeCount(unit: bigint): Method {
  return ({ value }) => fixed([], () => int64(value / unit));
}

const METHODS: Readonly<Record<string, Method>> = {
  Hours: fractionalCount(HOUR),
  Minutes: fractionalCount(MINUTE),
  Seconds: fractionalCount(SECOND),
  Milliseconds: wholeCount(MILLISECOND),
  Microseconds: wholeCount(MICROSECOND),
  Nanoseconds: wholeCount(1n),
  String: (duration) => fixed([], () => duration.toString()),
  Abs: ({ value }) => fixed([], () => new Duration(absolute(value))),
  Round: (duration) => fixed(["int64"], (unit) => duration.rounded(unit)),
  Truncate: ({ value }) =>
    fixed(["int64"], (unit) => new Duration(unit > 0n ? value - (value % unit) : value)),
};
