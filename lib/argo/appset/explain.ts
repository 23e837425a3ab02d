import { formatPath } from "../../base/field-path.ts";
import { at, equal, isObject, type Json } from "../../base/json.ts";
import type { TracedRow } from "./combine.ts";

type ExplainedParameter = {
  readonly name: string;
  readonly value: Json;
  /** The generator that gave this value. */
  readonly from: string;
  /** The generators whose different values were overridden. */
  readonly overrides: readonly string[];
};

/** Each value of a row, and where it came from. A list is one value, since it is only ever replaced whole. */
export function explainRow({ row, parts }: TracedRow, goTemplate: boolean): ExplainedParameter[] {
  function explain(value: Json, steps: readonly string[]): ExplainedParameter[] {
    if (isObject(value) && (steps.length === 0 || Object.keys(value).length > 0)) {
      return Object.entries(value).flatMap(([key, child]) => explain(child, [...steps, key]));
    }
    const givers = parts.filter((part) => at(part.row, ...steps) !== undefined);
    const winner = givers.pop();
    const losers = givers.filter((part) => !equal(at(part.row, ...steps), value));
    const name = goTemplate ? formatPath(steps) : steps.join(".");
    return [{ name, value, from: winner?.place ?? "", overrides: losers.map(({ place }) => place) }];
  }
  return explain(row, []);
}

export type ExplainedRow = {
  readonly set: string;
  readonly application: string;
  readonly parameters: readonly ExplainedParameter[];
};
