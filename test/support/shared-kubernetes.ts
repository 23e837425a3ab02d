import { inject } from "vitest";
import { kubectlFor } from "./kubernetes.ts";
import { programs } from "./programs.ts";

/**
 * This worker's real API server, with nothing left of earlier tests. Each call empties that same server, so a file
 * calls this once, or once in each test.
 */
export async function useKubernetes() {
  const response = await fetch(`${inject("kubernetesPool")}/${process.env.VITEST_POOL_ID}`, {
    method: "POST",
    headers: { connection: "close" },
  });
  if (!response.ok) throw new Error(await response.text());
  const address = await response.json();
  return { ...address, kubectl: kubectlFor(programs, address) };
}
