import type { LiveCluster } from "../../../lib/adapters/cluster/kubeconfig.ts";
import { shellWord } from "../../../lib/base/printable.ts";
import {
  type Installed,
  PROBE,
  PROBE_ANSWER,
  REGISTRATIONS,
  readRegistration,
  readToken,
  switchCommand,
} from "../../../lib/guard/registration.ts";
import { clusterId, IN_CLUSTER, normaliseServer } from "../../../lib/kube/identity.ts";
import { tokenId } from "../../../lib/service/access/tokens.ts";
import { type Check, failed, ok, warning } from "../../../lib/service/queries/checkup/check.ts";
import { clusterAccess } from "../../service/cluster-access.ts";
import { ServiceError } from "../../service/service-client.ts";

/**
 * Whether the kubeconfig's cluster is under the guard: its registration, its token, and an answer through its API
 * server. `hasArgo` says whether the last import came from it, if that is known.
 */
export async function checkCluster(cluster: LiveCluster, hasArgo?: boolean): Promise<Check> {
  const here = `context ${cluster.context}`;
  const [validating, mutating] = await Promise.all(
    REGISTRATIONS.map(({ collection, name }) => cluster.get(collection, name)),
  );
  const installed = validating && readRegistration(validating);
  const connectAs = (name: string) =>
    `run driftgate connect ${shellWord(name)} | kubectl --context ${shellWord(cluster.context)} apply -f -`;
  const connect = connectAs(installed?.clusterName ?? "CLUSTER");
  const warn = (message: string, mend: string) => warning("clusters", `${here}: ${message}`, mend);
  const fail = (message: string, mend: string) => failed("clusters", `${here}: ${message}`, mend);

  if (!validating) return warn("it has no webhook registration, so it is not guarded", connect);
  if (!installed) return fail("its registration is not one that driftgate connect prints", connect);
  if (!(await knowsToken(installed)))
    return fail(
      `the service does not know its token for ${installed.clusterName}, so it is not guarded`,
      connect,
    );
  if (!installed.isOn) return warn("the guard is switched off", switchCommand("on"));

  const warnings = await cluster.tryCreate("configmaps", PROBE);
  if (warnings.some((text) => text.includes("driftgate") && !text.includes(PROBE_ANSWER)))
    return fail(
      "the guard is reached, but cannot read its store in time",
      "read the admission function's log",
    );
  if (!warnings.some((text) => text.includes(PROBE_ANSWER))) {
    const mend = `${connect}, with a --url that the API server reaches and a --ca-file that it needs; its log has the cause`;
    return fail(`its API server gets no answer from ${installed.origin}, so changes pass unchecked`, mend);
  }
  if (isMisnamed(installed, cluster, hasArgo))
    return warn(
      `it is connected as ${installed.clusterName}, but is ${hasArgo ? "" : "not "}the imported Argo CD's own cluster; only what applications send to that name is guarded`,
      `unless that is meant, ${connectAs(hasArgo ? IN_CLUSTER.name : "CLUSTER")}`,
    );
  if (!mutating) return warn("it lacks the mutating registration, so data inputs are not filled", connect);
  return ok("clusters", `${here}: its API server reaches the guard, as ${installed.clusterName}`);
}

/** A cluster that is connected under the wrong name is checked against another cluster's objects, so every change passes. */
function isMisnamed({ token }: Installed, { server }: LiveCluster, hasArgo: boolean | undefined): boolean {
  const isFor = (url: string) => readToken(token)?.cluster === clusterId(normaliseServer(url));
  return hasArgo !== undefined && !isFor(server) && hasArgo !== isFor(IN_CLUSTER.server);
}

/** A cluster that was renamed is still admitted under its old name. Then only the probe can tell. */
async function knowsToken({ clusterName, token }: Installed): Promise<boolean> {
  try {
    return (await clusterAccess(clusterName).tokens()).tokens.some(({ id }) => id === tokenId(token));
  } catch (error) {
    if (error instanceof ServiceError && error.status === 404) return true;
    throw error;
  }
}
