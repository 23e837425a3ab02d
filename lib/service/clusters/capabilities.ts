import { remember } from "../../base/concurrency.ts";
import type { EvaluationContext } from "../../desired/application/context.ts";
import type { Capabilities } from "../../kube/catalog.ts";
import { accessTo } from "../ports/cluster-access.ts";
import { describeError } from "../ports/describe-error.ts";
import type { Ports } from "../ports/ports.ts";
import type { CapabilitiesRecord } from "../state/records.ts";

export const FRESH_MILLISECONDS = 10 * 60_000;

/**
 * A cluster with credentials is asked when a chart first needs it, and with `refresh` whenever the answer
 * is old. If it cannot be asked, its last answer stands: a chart must not render otherwise during an outage.
 */
export function clusterCapabilities(
  { store, credentials, remote, clock, log }: Ports,
  options: { refresh: boolean },
): EvaluationContext["clusterReader"]["capabilities"] {
  let stored: Promise<CapabilitiesRecord[]> | undefined;
  const answers = new Map<string, Promise<Capabilities | undefined>>();

  async function read(server: string, credential: string): Promise<Capabilities | undefined> {
    stored ??= store.listCapabilities();
    const known = (await stored).find((record) => record.server === server);
    const at = clock.now();
    if (known && !(options.refresh && at - known.at >= FRESH_MILLISECONDS)) return known.read;
    let answer = known?.read;
    try {
      answer = await remote.openCluster(await accessTo(server, credential, credentials)).capabilities();
    } catch (error) {
      log.warn("a cluster's capabilities could not be read", { server, ...describeError(error) });
    }
    await store.noteCapabilities({ server, read: answer, at });
    return answer;
  }

  return async (server, installation) => {
    const credential = installation.credentialOf(server);
    return credential ? remember(answers, server, () => read(server, credential)) : undefined;
  };
}
