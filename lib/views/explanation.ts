import type { ExplainedRow } from "../argo/appset/combine.ts";
import { stringifyJson } from "../base/json.ts";

const WIDEST_ALIGNED = 60;

/** Each Application with its row: one line for a value, and the generator that gave it. */
export function explanationText(rows: readonly ExplainedRow[]): string {
  const short = (place: string) => place.replace(/^spec\./, "");
  const blocks = rows.map(({ set, application, parameters }) => {
    const values = parameters.map(
      ({ name, value }) =>
        `  ${stringifyJson(name).slice(1, -1).replaceAll('\\"', '"')} = ${stringifyJson(value)}`,
    );
    const width = Math.max(
      0,
      ...values.map(({ length }) => length).filter((length) => length <= WIDEST_ALIGNED),
    );
    const lines = parameters.map(({ from, overrides }, index) => {
      const over = overrides.length > 0 ? `, over ${overrides.map(short).join(" and ")}` : "";
      return `${values[index]?.padEnd(width)}  from ${short(from)}${over}`;
    });
    return [`Application ${JSON.stringify(application)} of ${set}`, ...lines, ""].join("\n");
  });
  return blocks.join("\n");
}
