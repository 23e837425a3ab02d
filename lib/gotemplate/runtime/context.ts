import { Failure } from "../../base/failure.ts";

/** Go's `missingkey` option. `invalid` is another name for `default`. */
export type MissingKey = "default" | "zero" | "error";

/** What is left to spend. One budget serves all the templates of one expansion, and is counted down in place. */
type Budget = { steps: number; bytes: number };

/** All that a template can reach besides its data. */
export type TemplateContext = {
  readonly missingKey: MissingKey;
  readonly budget: Budget;
  /** Milliseconds since the epoch, for `now` and `ago`. The local time zone is UTC. */
  readonly now: () => number;
  readonly randomBytes: (count: number) => Uint8Array;
};

/** For printing our own data the way that templates do. No template may run in it. */
export const UNMETERED: TemplateContext = {
  missingKey: "default",
  budget: { steps: Number.POSITIVE_INFINITY, bytes: Number.POSITIVE_INFINITY },
  now: () => 0,
  randomBytes: (count) => new Uint8Array(count),
};

/** A key or field that the data lacks. A matrix catches this error, and tries again with more data. */
export class MissingKeyFailure extends Failure {
  constructor(message: string) {
    super("invalid-input", message);
  }
}

const stringMaps = new WeakSet<object>();

/** Marks a map as Go's `map[string]string`, whose absent keys read as "" under `index` and `missingkey=zero`. */
export function asStringMap<Map extends Readonly<Record<string, string>>>(map: Map): Map {
  stringMaps.add(map);
  return map;
}

export function isStringMap(value: object): boolean {
  return stringMaps.has(value);
}
