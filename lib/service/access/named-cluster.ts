import { onlyServerNamed, settingsOf } from "../../argo/installation/clusters.ts";
import { clustersOf } from "../../argo/installation/installation.ts";
import { clusterId } from "../../kube/identity.ts";
import type { Store } from "../state/store.ts";

/** The cluster that goes by `name`, with its settings, tokens and appliers. */
export async function readNamedCluster(store: Store, name: string) {
  const clusters = clustersOf(await store.listRegistrations());
  const server = onlyServerNamed(name, clusters);
  if (!server) return undefined;
  const id = clusterId(server);
  return { id, settings: settingsOf(server, clusters), ...(await store.readAccess(id)) };
}
