import { createRenderers } from "../../lib/adapters/renderers.ts";
import type { Application } from "../../lib/argo/application/application.ts";
import { capabilitiesOf } from "../../lib/argo/installation/capabilities.ts";
import { clustersAt } from "../../lib/argo/installation/clusters.ts";
import { clustersOf } from "../../lib/argo/installation/installation.ts";
import { throwawayKey } from "../../lib/base/digest.ts";
import type { Reach } from "../../lib/desired/access/reach.ts";
import { sharingRenders, type Workshop } from "../../lib/desired/workshop.ts";
import { IN_CLUSTER } from "../../lib/kube/identity.ts";

export function offlineWorkshop(reach: Reach): Workshop {
  return {
    ...reach,
    digestKey: throwawayKey(),
    renderers: sharingRenders(createRenderers()),
    capabilities: async (server, { registrations }) =>
      capabilitiesOf(clustersAt(server, clustersOf(registrations)), undefined),
  };
}

/** Without cluster Secrets, a destination can be told from another only by how it is written. */
export function destinationAsWritten({ spec: { destination } }: Application): string {
  return destination?.name === IN_CLUSTER.name
    ? IN_CLUSTER.server
    : destination?.name || destination?.server || "";
}
