import { own } from "../../base/json.ts";
import { spendSteps, type TemplateContext } from "../runtime/context.ts";
import { fixed } from "../runtime/signature.ts";
import { type GoFunction, GoObject, int64, TypedInteger, type Value, wrongType } from "../runtime/values.ts";
import { type ClockReading, MONTHS, nanosecondsAt, readClock, WEEKDAYS } from "./calendar.ts";
import { Duration, floorDivide, MICROSECOND, MILLISECOND, SECOND } from "./duration.ts";
import { formatClock } from "./layout.ts";
import { UTC, type Zone } from "./zones.ts";

/** Go's zero time, the start of year 1. */
const YEAR_ONE = -62_135_596_800n * SECOND;

export class Time extends GoObject {
  readonly type = "time.Time";
  readonly kind = "struct";
  /** Since the epoch. */
  readonly nanoseconds: bigint;
  readonly zone: Zone;

  constructor(nanoseconds: bigint, zone: Zone) {
    super();
    this.nanoseconds = nanoseconds;
    this.zone = zone;
  }

  clock(): ClockReading {
    return readClock(this.nanoseconds + BigInt(this.zone.offset) * SECOND);
  }

  format(layout: string, context: TemplateContext): string {
    spendSteps(context, 10 + layout.length);
    return formatClock(layout, this.clock(), this.zone);
  }

  plus(nanoseconds: bigint): Time {
    return new Time(this.nanoseconds + nanoseconds, this.zone);
  }

  toString(): string {
    return formatClock("2006-01-02 15:04:05.999999999 -0700 MST", this.clock(), this.zone);
  }

  marshal(): Value {
    return formatClock("2006-01-02T15:04:05.999999999Z07:00", this.clock(), this.zone);
  }

  override method(name: string): GoFunction | undefined {
    return own(METHODS, name)?.(this);
  }
}

export const ZERO_TIME = new Time(YEAR_ONE, UTC);

export function asTime(value: Value): Time {
  if (!(value instanceof Time)) throw wrongType("time.Time", value);
  return value;
}

/** A month or weekday: a number that prints as its name. */
class NamedNumber extends TypedInteger {
  private readonly name: string;

  constructor(value: number, type: string, name = "") {
    super(BigInt(value), type, "int");
    this.name = name;
  }

  override toString(): string {
    return this.name;
  }

  override method(name: string): GoFunction | undefined {
    return name === "String" ? fixed([], () => this.name) : undefined;
  }
}

class Location extends GoObject {
  readonly type = "*time.Location";
  readonly kind = "ptr";
  readonly zone: Zone;

  constructor(zone: Zone) {
    super();
    this.zone = zone;
  }

  toString(): string {
    return this.zone.name;
  }

  marshal(): Value {
    return {};
  }

  override method(name: string): GoFunction | undefined {
    return name === "String" ? fixed([], () => this.zone.name) : undefined;
  }
}

type Method = (time: Time) => GoFunction;

function getter(read: (time: Time) => Value): Method {
  return (time) => fixed([], () => read(time));
}

function clockField(field: keyof ClockReading): Method {
  return getter((time) => BigInt(time.clock()[field]));
}

function sinceEpoch(unit: bigint): Method {
  return getter((time) => int64(floorDivide(time.nanoseconds, unit)));
}

function difference(judge: (nanoseconds: bigint) => Value): Method {
  return (time) => fixed(["any"], (other) => judge(time.nanoseconds - asTime(other).nanoseconds));
}

/** Go counts the multiples of a unit from its zero time. */
function rounding(toNearest: boolean): Method {
  return (time) =>
    fixed(["int64"], (unit) => {
      if (unit <= 0n) return time;
      const multiples = floorDivide(time.nanoseconds - YEAR_ONE + (toNearest ? unit / 2n : 0n), unit);
      return new Time(YEAR_ONE + multiples * unit, time.zone);
    });
}

function addDate(time: Time, years: number, months: number, days: number): Time {
  const clock = time.clock();
  const later = { ...clock, year: clock.year + years, month: clock.month + months, day: clock.day + days };
  return time.plus(nanosecondsAt(later) - nanosecondsAt(clock));
}

const METHODS: Readonly<Record<string, Method>> = {
  Format: (time) => fixed(["string"], (layout, context) => time.format(layout, context)),
  String: getter(String),
  Year: clockField("year"),
  YearDay: clockField("yearDay"),
  Day: clockField("day"),
  Hour: clockField("hour"),
  Minute: clockField("minute"),
  Second: clockField("second"),
  Nanosecond: clockField("nanosecond"),
  Month: getter((time) => new NamedNumber(time.clock().month, "time.Month", MONTHS[time.clock().month - 1])),
  Weekday: getter(
    (time) => new NamedNumber(time.clock().weekday, "time.Weekday", WEEKDAYS[time.clock().weekday]),
  ),
  Unix: sinceEpoch(SECOND),
  UnixMilli: sinceEpoch(MILLISECOND),
  UnixMicro: sinceEpoch(MICROSECOND),
  UnixNano: sinceEpoch(1n),
  IsZero: getter((time) => time.nanoseconds === YEAR_ONE),
  // Every time that a template can get is in UTC or at a fixed offset.
  IsDST: getter(() => false),
  UTC: getter((time) => new Time(time.nanoseconds, UTC)),
  Local: getter((time) => new Time(time.nanoseconds, UTC)),
  Location: getter((time) => new Location(time.zone)),
  In: (time) =>
    fixed(["any"], (location) => {
      if (!(location instanceof Location)) throw wrongType("*time.Location", location);
      return new Time(time.nanoseconds, location.zone);
    }),
  Add: (time) => fixed(["int64"], (nanoseconds) => time.plus(nanoseconds)),
  AddDate: (time) =>
    fixed(["int", "int", "int"], (years, months, days) => addDate(time, years, months, days)),
  Round: rounding(true),
  Truncate: rounding(false),
  Sub: difference((nanoseconds) => new Duration(nanoseconds)),
  Before: difference((nanoseconds) => nanoseconds < 0n),
  After: difference((nanoseconds) => nanoseconds > 0n),
  Equal: difference((nanoseconds) => nanoseconds === 0n),
  Compare: difference((nanoseconds) => BigInt(Math.sign(Number(nanoseconds)))),
};
