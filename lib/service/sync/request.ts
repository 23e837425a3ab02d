import * as z from "zod";
import { whyNoSync } from "../../argo/installation/installation.ts";
import { invalidInput } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { isLive } from "../../desired/fleet/fleet.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import { type IngestPorts, ingest, type Run } from "../runs/runs.ts";
import { loadInstallation } from "../state/fleet.ts";

const flag = z.boolean().default(false);
const requestShape = z.strictObject({ dryRun: flag, prune: flag, rerunHooks: flag });

/** A manual sync: a run that reads Git again, and ends with the sync's first pass. Undefined if there is no such application. */
export async function requestSync(
  ports: IngestPorts,
  application: string,
  body: string,
): Promise<Run | undefined> {
  const request = validate(requestShape, readJson(body.trim() || "{}", "body"));
  const [record, installation] = await Promise.all([
    ports.store.getApplication(application),
    loadInstallation(ports.store),
  ]);
  if (!record || !isLive(record)) return undefined;
  const obstacle = whyNoSync(installation.serverOf(record.application.spec.destination), installation);
  if (obstacle) throw invalidInput(obstacle);
  return ingest(ports, { kind: "sync", application, request });
}
