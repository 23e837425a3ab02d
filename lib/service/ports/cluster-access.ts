import type { ClusterAccess } from "../../argo/appset/generators/remote-inputs.ts";
import type { Ports } from "./ports.ts";

/** What a cluster is opened with. `credential` is its name in the secret store. */
export async function accessTo(
  server: string,
  credential: string | undefined,
  credentials: Ports["credentials"],
): Promise<ClusterAccess> {
  return { server, config: credential && (await credentials.get(credential))?.data.config };
}
