import type { ClusterAccess } from "../../argo/appset/generators/remote-inputs.ts";
import { MAX_APPLIERS, ownIdentities } from "../../argo/installation/appliers.ts";
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { textAt } from "../../base/json.ts";
import { clusterId } from "../../kube/identity.ts";
import type { ClusterWriter } from "../ports/cluster-writer.ts";
import type { Ports } from "../ports/ports.ts";

const REVIEW = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };

/**
 * Makes the guard trust the user that a sync writes as. Registration already does so for a service account or a
 * certificate. An opaque token or an EKS role does not reveal a user name, so this asks the API server.
 */
export async function trustOwnUser(
  { server, config = "" }: ClusterAccess,
  writer: ClusterWriter,
  { store, log }: Ports,
): Promise<void> {
  if (ownIdentities(config).length > 0) return;
  const cluster = clusterId(server);
  const { tokens, appliers } = await store.readAccess(cluster);
  if (tokens.size === 0 || appliers.size >= MAX_APPLIERS) return;
  try {
    const review = await writer.create(
      { apiVersion: REVIEW.apiVersion, plural: "selfsubjectreviews" },
      REVIEW,
    );
    const user = textAt(review, "status", "userInfo", "username");
    // A star would be read as a pattern.
    if (!user || user.includes("*") || user === "system:anonymous" || appliers.has(digest({ user }))) return;
    await store.addAppliers(cluster, new Map([[digest({ user }), { user }]]));
    log.info("the guard now trusts the user that syncs", { server, user });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.warn("the cluster did not say who driftgate is, so the guard may object to a sync", { server });
  }
}
