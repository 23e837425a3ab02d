import { Failure } from "../../base/failure.ts";
import { isServed } from "../../sync/health/health.ts";
import type { Located, Result } from "../../sync/record.ts";
import { Refused } from "../ports/cluster-writer.ts";
import { readable } from "./cluster.ts";
import { type Pass, resultFor } from "./context.ts";
import type { Wanted } from "./desired.ts";

// The API server usually establishes a CRD within a few reads, which saves a new application a requeue.
const DEFINITION_READS = 25;

/** Whether the application has a CRD for the object that the server does not serve yet. */
export async function awaitsDefinition(
  { manifest }: Wanted,
  { desired, cluster, dryRun }: Pass,
): Promise<boolean> {
  const definition = desired.definitionOf(manifest);
  if (!definition || dryRun) return false;
  let live = readable(await cluster.read(definition.at));
  for (let reads = 0; live && !isServed(live); reads++) {
    if (reads === DEFINITION_READS) return true;
    live = readable(await cluster.readAgain(definition.at));
  }
  return false;
}

/**
 * Turns a Failure into the object's result, so that it blocks no other object. A refusal becomes `fail`. An unreachable
 * cluster or repository becomes `wait`.
 */
export async function catchAsResult(
  object: Located,
  { isSecret }: { isSecret: boolean },
  step: () => Promise<Result | undefined>,
): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (!(error instanceof Refused))
      return resultFor(object, error.kind === "unavailable" ? "wait" : "fail", error.message);
    if (error.reason === "Conflict") return resultFor(object, "wait", "others keep changing it");
    return resultFor(object, "fail", isSecret ? withoutQuotes(error) : error.message);
  }
}

function withoutQuotes({ status, reason, fields }: Refused): string {
  // The keys of a map may come from a secret value too.
  const names = [...new Set(fields.map((field) => field.replace(/\[(?!\d+\]).*/s, "")))];
  const place = names.length > 0 ? ` at ${names.join(", ")}` : "";
  return `refused as ${reason || `HTTP ${status}`}${place}; the server's words are not shown, since they may quote a secret`;
}
