import { type Json, stringifyJson } from "../../lib/base/json.ts";
import { firstOf } from "../../lib/base/printable.ts";
import { yamlStream } from "../../lib/views/yaml.ts";

export type Format = "yaml" | "json";

const BATCH_SIZE = 500;
const MAX_ERRORS = 10;

/** Shows the first few errors of each list. */
export function failOn(...lists: readonly (readonly string[])[]): void {
  const errors = lists.flatMap((list) => firstOf(list, MAX_ERRORS));
  if (errors.length > 0) throw new Error(errors.join("\n"));
}

/** In batches, so that the text of a large fleet is never in memory whole. JSON has one object a line. */
export function printObjects(objects: readonly Json[], format: Format): void {
  for (let start = 0; start < objects.length; start += BATCH_SIZE) {
    const batch = objects.slice(start, start + BATCH_SIZE);
    process.stdout.write(
      format === "yaml"
        ? yamlStream(batch)
        : `${start === 0 ? "[" : ","}\n${batch.map(stringifyJson).join(",\n")}`,
    );
  }
  if (format === "json") process.stdout.write(objects.length > 0 ? "\n]\n" : "[]\n");
}

export type ReportFormat = "text" | "json";

/** `text` is called only for the text format. */
export function printReport<Report>(
  report: Report,
  format: ReportFormat,
  text: (report: Report) => string,
): void {
  console.log(format === "json" ? stringifyJson(report) : text(report));
}

/** An empty `NO_COLOR` counts as unset, as no-color.org has it. */
export function usesColour(
  stream: { readonly isTTY?: boolean } = process.stdout,
  environment: NodeJS.ProcessEnv = process.env,
): boolean {
  return stream.isTTY === true && !environment.NO_COLOR && environment.TERM !== "dumb";
}

export function warn(warning: string): void {
  console.error(`driftgate: warning: ${warning}`);
}
