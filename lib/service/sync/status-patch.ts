import type { Application } from "../../argo/application/application.ts";
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { at, type JsonObject, objectAt, only, without } from "../../base/json.ts";
import { mergePatchBetween } from "../../base/merge-patch.ts";
import { Refused } from "../ports/cluster-writer.ts";
import { uidOf } from "./cluster.ts";
import type { BasePass } from "./context.ts";
import { locateApplication } from "./hold.ts";

/** driftgate's own status fields, which Argo CD's CRD does not allow. */
const ADDITIONS = ["dependency", "notes"];
const FIELDS = [
  "sync",
  "health",
  "resources",
  "conditions",
  "operationState",
  "sourceType",
  "sourceTypes",
  ...ADDITIONS,
];

/** Sends the status to the Application in the destination cluster, if there is one. A failure is left to a later pass. */
export async function sendStatus(
  application: Application,
  readStatus: () => Promise<JsonObject | undefined>,
  { cluster, journal, ports, id }: BasePass,
): Promise<void> {
  const object = locateApplication(application);
  const live = cluster.outage ? undefined : await cluster.readOther(object);
  const status = live && !(live instanceof Failure) && (await readStatus());
  if (!status) return;
  // Only Argo CD sets `reconciledAt`. The status stays Argo CD's until driftgate has synced the application.
  if (!status.operationState && at(live, "status", "reconciledAt")) return;
  const reported = digest([uidOf(live), status]);
  if (reported === journal.record.reported) return;

  const changes = mergePatchBetween(only(objectAt(live, "status"), FIELDS), status);
  const send = (patch: JsonObject) => cluster.patchStatus(object, patch);
  try {
    await send(changes).catch((error) => {
      if (error instanceof Refused && [400, 422].includes(error.status))
        return send(without(changes, ADDITIONS));
      throw error;
    });
    journal.note({ reported });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    ports.log.warn("the status could not be sent to the cluster", { application: id, cause: error.message });
  }
}
