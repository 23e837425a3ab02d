import type { PointerPath } from "./field-path.ts";
import type { Json } from "./json.ts";

export type Jq = {
  /**
   * For each value, the paths that any of the expressions selects. An expression that fails on a value selects nothing
   * there. An expression that does not compile, or runs out of time or memory, throws an `invalid-spec` Failure.
   */
  selectPaths(expressions: readonly string[], values: readonly Json[]): Promise<PointerPath[][]>;
};
