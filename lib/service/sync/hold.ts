// What holds up a sync that Git asks for: the live Application, or a sync window.

import type { Application } from "../../argo/application/application.ts";
import { whyWindowsBlock } from "../../argo/rules/windows.ts";
import { Failure } from "../../base/failure.ts";
import { isObject } from "../../base/json.ts";
import { normaliseServer } from "../../kube/identity.ts";
import { whyNotAutomated } from "../../sync/live-application.ts";
import type { Located, Operation } from "../../sync/record.ts";
import { accessTo } from "../ports/ports.ts";
import { readFrom } from "./cluster.ts";
import type { BasePass } from "./context.ts";

export type LiveApplication = {
  /** The Application object in the destination cluster and in Argo CD's own, as far as they have one. */
  readonly copies: readonly Application[];
  /** Why a cluster that may have one gave no answer. */
  readonly outage?: string;
};

export function locateApplication({ apiVersion, kind, metadata: { namespace, name } }: Application): Located {
  return { apiVersion, kind, namespace, name, plural: "applications" };
}

/** A cluster whose credentials may not read Applications counts as having none. */
export async function readLiveApplication(
  application: Application,
  { cluster, installation, journal, ports }: BasePass,
): Promise<LiveApplication> {
  const object = locateApplication(application);
  const servers = new Set(installation.clusters.map(({ server }) => normaliseServer(server)));
  const homes = [...servers].filter(
    (server) =>
      server !== journal.record.server && installation.isHome(server) && installation.credentialOf(server),
  );
  const open = async (server: string) =>
    ports.openClusterWriter(await accessTo(server, installation.credentialOf(server), ports.credentials));
  const answers = await Promise.all([
    cluster.readOther(object),
    ...homes.map((server) => readFrom(() => open(server), object)),
  ]);
  const [outage] = answers.flatMap((each) =>
    each instanceof Failure && each.kind === "unavailable" ? each.message : [],
  );
  // Its CRD has checked its types.
  const copies = answers.flatMap((each) =>
    !(each instanceof Failure) && isObject(each?.spec) ? [each as Application] : [],
  );
  return { copies, outage };
}

/** Why the live Application allows no automated sync. */
export function whyLiveHolds({ copies, outage }: LiveApplication): string | undefined {
  const [cause] = copies.flatMap((copy) => whyNotAutomated(copy) ?? []);
  if (cause) return `the Application in the cluster ${cause}`;
  return outage && `the Application in the cluster could not be read: ${outage}`;
}

/** Why the project's sync windows allow no write now. `running` is the sync that is under way, if any. */
export function whyWindowsHold(
  application: Application,
  { manual, running }: { manual: boolean; running?: Operation },
  { installation, ports }: BasePass,
): string | undefined {
  const startedAt = running && Date.parse(running.startedAt);
  return whyWindowsBlock(application, installation, { now: ports.clock.now(), manual, startedAt });
}
