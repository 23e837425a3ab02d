import { mapValues } from "../../base/json.ts";
import type { AccessStore } from "../../service/state/access-store.ts";
import { clusterKey, tokenAttribute } from "./guard-reader.ts";
import { type Item, readItems, type Table, text, updateAttributes } from "./table.ts";

const trustAttribute = (applierDigest: string) => `trust:${applierDigest}`;

export function accessStore(table: Table): AccessStore {
  async function put(cluster: string, entries: readonly (readonly [string, object])[]): Promise<void> {
    const set = mapValues(Object.fromEntries(entries), (value) => text(JSON.stringify(value)));
    if (entries.length > 0) await updateAttributes(table, clusterKey(cluster), { set });
  }

  async function remove(cluster: string, attributes: readonly string[]): Promise<void> {
    if (attributes.length > 0) await updateAttributes(table, clusterKey(cluster), { remove: attributes });
  }

  return {
    async readAccess(cluster) {
      const [item = {}] = await readItems(table, [clusterKey(cluster)]);
      return { tokens: byDigest(item, tokenAttribute("")), appliers: byDigest(item, trustAttribute("")) };
    },
    addToken: (cluster, tokenDigest, grant) => put(cluster, [[tokenAttribute(tokenDigest), grant]]),
    removeTokens: (cluster, digests) => remove(cluster, digests.map(tokenAttribute)),
    addAppliers: (cluster, appliers) =>
      put(
        cluster,
        [...appliers].map(([digest, applier]) => [trustAttribute(digest), applier]),
      ),
    removeAppliers: (cluster, digests) => remove(cluster, digests.map(trustAttribute)),
  };
}

function byDigest<T>(item: Item, prefix: string): Map<string, T> {
  return new Map(
    Object.entries(item).flatMap(([name, { S: json }]) =>
      name.startsWith(prefix) && json ? [[name.slice(prefix.length), JSON.parse(json)]] : [],
    ),
  );
}
