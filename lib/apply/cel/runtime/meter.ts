import { isList, Mapping, Optional, Unknown, type Value } from "./values.ts";

export const CHARACTERS_PER_UNIT = 8;

export class BudgetSpent extends Error {}

/** Bounds the work of untrusted expressions. One unit is about one step, or one value visited. */
export class Meter {
  left: number;
  private readonly paidFor = new Set<string>();

  constructor(budget: number) {
    this.left = budget;
  }

  charge(cost: number): void {
    this.left -= cost;
    if (this.left < 0) throw new BudgetSpent();
  }

  chargeText(length: number): void {
    this.charge(length / CHARACTERS_PER_UNIT);
  }

  /** For work that is cached. Each meter pays for it once, so that no result depends on earlier evaluations. */
  chargeOnce(work: string, cost: number): void {
    if (!this.paidFor.has(work)) this.charge(cost);
    this.paidFor.add(work);
  }

  /** Charges for all of a value, and returns the first unknown in it. */
  weigh(value: Value | undefined): Unknown | undefined {
    this.charge(1);
    if (typeof value === "string" || value instanceof Uint8Array) this.chargeText(value.length);
    if (value instanceof Unknown) return value.derived;
    if (value instanceof Optional) return this.weigh(value.value);
    if (value instanceof Mapping) return value.gap ?? this.weigh([...value.entries].flat());
    for (const item of isList(value) ? value : []) {
      const unknown = this.weigh(item);
      if (unknown) return unknown;
    }
    return undefined;
  }
}
