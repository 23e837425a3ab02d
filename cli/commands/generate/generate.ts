import { stringifyJson } from "../../../lib/base/json.ts";
import { explanationText } from "../../../lib/views/explanation.ts";
import { loadApplications } from "../../offline/applications.ts";
import type { OfflineOptions } from "../../offline/context.ts";
import { type Format, failOn, printObjects } from "../../output/output.ts";

export async function generate(
  files: string[],
  options: OfflineOptions & { explain?: boolean; output: Format },
): Promise<void> {
  const { applications, explained, errors } = await loadApplications(files, options);
  // The rows are what explains a duplicate name, so they are printed even then.
  if (options.explain)
    process.stdout.write(
      options.output === "json" ? `${stringifyJson(explained)}\n` : explanationText(explained),
    );
  failOn(errors);
  if (!options.explain) printObjects(applications, options.output);
}
