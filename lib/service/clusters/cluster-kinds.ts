import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import type { EvaluationContext } from "../../desired/application/context.ts";
import { type Kind, type KindSummary, type ObjectType, summaryOf, typeName } from "../../kube/catalog.ts";
import { accessTo } from "../ports/cluster-access.ts";
import { describeError } from "../ports/describe-error.ts";
import type { Ports } from "../ports/ports.ts";
import type { ClusterKindRecord } from "../state/records.ts";
import { FRESH_MILLISECONDS } from "./capabilities.ts";

const READS_AT_ONCE = 16;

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
