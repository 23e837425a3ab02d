import type { ClusterChange, Risk } from "../cluster/cluster-change.ts";
import { lostCustomKinds } from "./custom-kinds.ts";
import { lackRisk, lossRisks } from "./findings.ts";
import { askedForInVain, lostAndStillUsed } from "./named-references.ts";
import { redirectedToNothing } from "./redirected.ts";
import { brokenPorts } from "./selected-ports.ts";
import { unknownUsers } from "./unknown-users.ts";

/** The references that a change breaks, in any application of the cluster. */
export async function brokenReferences(cluster: ClusterChange): Promise<Risk[]> {
  const ports = await brokenPorts(cluster);
  const breakages = [
    ...(await lostAndStillUsed(cluster)),
    ...(await lostCustomKinds(cluster)),
    ...ports.breakages,
  ];
  const lacks = [...(await askedForInVain(cluster)), ...ports.lacks];
  return [
    ...lossRisks(breakages),
    ...lacks.map(lackRisk),
    ...(await redirectedToNothing(cluster)),
    ...(await unknownUsers(cluster)),
  ];
}
