import { Failure } from "../../base/failure.ts";
import type { Operation } from "../../sync/record.ts";
import { areLeftByArgoCd } from "../../sync/takeover.ts";
import { survey } from "./assess.ts";
import type { Pass } from "./context.ts";

/**
 * Notes whether the operation takes over an application that Argo CD has synced already. Argo CD would do nothing then,
 * and running the hooks again could delete data or repeat a migration. False if the cluster has yet to show which it is.
 */
export async function noteTakeover({ takeover, revision }: Operation, pass: Pass): Promise<boolean> {
  if (takeover !== "possible") return true;
  const { desired, cluster, journal } = pass;
  const { objects } = (await survey(revision, pass)).survey;
  if (Object.values(objects).some(({ status }) => status === "OutOfSync")) return true;
  const named = desired.objects.filter(({ manifest }) => manifest.metadata.name);
  const lives = await Promise.all(named.map(({ at }) => cluster.read(at)));
  if (cluster.outage) return false;
  if (areLeftByArgoCd(lives.flatMap((live) => (!live || live instanceof Failure ? [] : [live]))))
    journal.noteOperation({ takeover: "in-sync", reruns: [] });
  return true;
}
