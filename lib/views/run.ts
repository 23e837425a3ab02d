import type { Run } from "../service/runs/runs.ts";

/** One line for each application of a Run. */
export function outcomesText({ applications = [] }: Run): string {
  return applications
    .map(({ name, outcome, message }) => `${name}: ${outcome}${message ? ` (${message})` : ""}`)
    .join("\n");
}
