import type { Assessment } from "./plan.ts";
import type { Resource } from "./resource.ts";

/** What applying one set of manifests over another does. It has no applications. */
export type Diff = Partial<Assessment> & {
  /** Every object of either side, also those that stay the same. */
  readonly resources: readonly Resource[];
};
