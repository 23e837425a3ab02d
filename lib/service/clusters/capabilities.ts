import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import type { EvaluationContext } from "../../desired/application/context.ts";
import {
  type Capabilities,
  type Kind,
  type KindSummary,
  type ObjectType,
  summaryOf,
  typeName,
} from "../../kube/catalog.ts";
import { describeError } from "../ports/logging.ts";
import { accessTo, type Ports } from "../ports/ports.ts";
import type { CapabilitiesRecord, ClusterKindRecord } from "../state/records.ts";

const FRESH_MILLISECONDS = 10 * 60_000;

const READS_AT_ONCE = 16;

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

/** As with capabilities: asked when first needed, again with `refresh` once old, and an outage keeps the last answer. */
export function clusterKinds(
  { store, credentials, remote, clock, log }: Ports,
  options: { refresh: boolean },
): EvaluationContext["clusterReader"]["kind"] {
  const stored = new Map<string, Promise<ClusterKindRecord[]>>();
  const served = new Map<string, Promise<ReadonlyMap<string, Kind> | undefined>>();
  const answers = new Map<string, Promise<KindSummary | undefined>>();
  const limit = pLimit(READS_AT_ONCE);

  async function ask(server: string, credential: string, apiVersion: string) {
    try {
      return await remote.openCluster(await accessTo(server, credential, credentials)).kinds(apiVersion);
    } catch (error) {
      log.warn("a cluster's schemas could not be read", { server, apiVersion, ...describeError(error) });
      return undefined;
    }
  }

  async function read(server: string, credential: string, { apiVersion, kind }: ObjectType) {
    const type = typeName({ apiVersion, kind });
    const records = await remember(stored, server, () => store.listClusterKinds(server));
    const known = records.find((record) => record.type === type);
    const at = clock.now();
    if (known && !(options.refresh && at - known.at >= FRESH_MILLISECONDS)) return known.read;

    const kinds = await remember(served, `${server} ${apiVersion}`, () =>
      limit(ask, server, credential, apiVersion),
    );
    const found = kinds?.get(kind);
    if (found?.schemaId && found.schemaId !== known?.read?.schemaId)
      await store.putSchema(found.schemaId, found.schema);
    // A kind that is still served has not lost its schema: an API server that has just started publishes it late.
    const latest = found && { ...summaryOf(found), schemaId: found.schemaId ?? known?.read?.schemaId };
    const answer = kinds ? latest : known?.read;
    await store.noteClusterKind({ server, type, read: answer, at });
    return answer;
  }

  return async (server, type, installation) => {
    const credential = installation.credentialOf(server);
    if (!credential) return undefined;
    return remember(answers, `${server} ${typeName(type)}`, () => read(server, credential, type));
  };
}
