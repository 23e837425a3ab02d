import { printable } from "../base/printable.ts";
import { describeObject } from "../kube/manifest.ts";
import type { SyncReport } from "../service/state/sync-store.ts";
import { table } from "./common/text.ts";

/** One line for each object that differed from Git, then the sync's outcome. */
export function syncText({ phase, message, dryRun, resources }: SyncReport): string {
  const rows = resources.map((resource) => [
    resource.action,
    describeObject(resource),
    resource.message ?? "",
  ]);
  // A failure's message goes to stderr.
  const outcome = phase === "Failed" ? phase : `${phase}: ${printable(message)}`;
  return [
    ...(rows.length === 0 && phase === "Succeeded" ? ["Everything is as Git says."] : table(rows, "  ")),
    dryRun ? `Dry run. ${outcome}` : outcome,
  ].join("\n");
}
