// CEL's values. An `int` is a bigint and a `double` is a number.

import type { CelValue } from "@bufbuild/cel";
import type { Literal } from "../syntax/tokens.ts";

export type Value = Literal | readonly Value[] | Mapping | Optional | Opaque | Native | Unknown;
export type Result = Value | Fault;
export type Key = string | bigint | boolean;

/** An error that the API server meets too. It is a result, not an exception, since `error || true` is true. */
export class Fault {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

export const NO_OVERLOAD = new Fault("no such overload");

/** What is known of a field whose value is not. */
export type Clues = {
  /** The value is a string that starts with this. */
  readonly prefix?: string;
  /** A string that the value is not. */
  readonly unlike?: string;
  /** Two unknowns with the same `id` are equal. */
  readonly id?: string;
};

/** A result that cannot be told offline. Whatever depends on it is unknown too. */
export class Unknown {
  /** It completes "it depends on". */
  readonly reason: string;
  readonly clues?: Clues;

  constructor(reason: string, clues?: Clues) {
    this.reason = reason;
    this.clues = clues;
  }

  /** For a result that is computed from this value, of which the clues say nothing. */
  get derived(): Unknown {
    return this.clues ? new Unknown(this.reason) : this;
  }
}

/** A map or an object. An entry whose value is an unknown is certain to exist. */
export class Mapping {
  readonly entries: Map<Key, Value>;
  /** The keys that may exist. */
  readonly doubtful = new Map<Key, Unknown>();
  /** Set if any other key may exist. */
  others?: Unknown;
  /** Set if a field that is asked for by name may have a default. Unlike `others`, it does not affect loops. */
  defaults?: Unknown;

  constructor(entries: Iterable<readonly [Key, Value]> = []) {
    this.entries = new Map(entries);
  }

  has(key: Key): boolean | Unknown {
    return this.entries.has(key) || (this.doubtful.get(key) ?? this.others ?? this.defaults ?? false);
  }

  /** Set if `entries` may not be all. */
  get gap(): Unknown | undefined {
    return this.others ?? this.doubtful.values().next().value;
  }
}

export class Optional {
  readonly value: Value | undefined;

  constructor(value?: Value) {
    this.value = value;
  }
}

/** A value of one of Kubernetes' own types, or a type. Two of one type are equal if their identities are. */
export class Opaque {
  readonly type: string;
  readonly identity: string;

  constructor(type: string, identity: string) {
    this.type = type;
    this.identity = identity;
  }
}

/** A `uint`, a timestamp or a duration, as @bufbuild/cel holds it. */
export class Native {
  readonly value: CelValue;

  constructor(value: CelValue) {
    this.value = value;
  }
}

export function isList(value: Result | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

/** Whether a result is no value to compute with. */
export function isHalted(result: unknown): result is Fault | Unknown {
  return result instanceof Fault || result instanceof Unknown;
}

/** The result of an operation that needs all these. An error wins, since no value of an unknown would undo it. */
export function haltAmong(results: readonly Result[]): Fault | Unknown | undefined {
  return (
    results.find((each) => each instanceof Fault) ?? results.find((each) => each instanceof Unknown)?.derived
  );
}

/**
 * Joins results as `&&` does if `decisive` is false, and as `||` does if it is true. One decisive result settles it.
 * Otherwise an unknown wins over an error, since the unknown may be decisive.
 */
export function settle<Item>(
  decisive: boolean,
  items: Iterable<Item>,
  test: (item: Item) => Result,
): boolean | Fault | Unknown {
  let unknown: Unknown | undefined;
  let fault: Fault | undefined;
  for (const item of items) {
    const result = test(item);
    if (result === decisive) return decisive;
    if (result instanceof Unknown) unknown ??= result.derived;
    else if (result !== !decisive) fault ??= result instanceof Fault ? result : NO_OVERLOAD;
  }
  return unknown ?? fault ?? !decisive;
}
