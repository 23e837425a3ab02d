import { invalidInput } from "../../base/failure.ts";

export const MAX_NESTING = 200;

const LIMITS = { documents: 500_000, values: 5_000_000, characters: 128_000_000 } as const;

/**
 * The remaining parsing limits, decremented in place. Files that are in memory together share one allowance, since many small
 * files fill memory just as a large one does. A YAML alias counts in full each time it is used.
 */
export type Allowance = { -readonly [Measure in keyof typeof LIMITS]: number };

export function newAllowance(): Allowance {
  return { ...LIMITS };
}

export function spend(allowance: Allowance, measure: keyof Allowance, count: number, place: string): void {
  allowance[measure] -= count;
  if (allowance[measure] >= 0) return;
  const limit = `${LIMITS[measure]} ${measure === "values" ? "keys and values" : measure}`;
  throw invalidInput(`${place}: with what was read before it, the input exceeds ${limit}`);
}
