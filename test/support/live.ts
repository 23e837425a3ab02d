import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./repositories.ts";

/** The options for a command that reads the test's API server through a kubeconfig. */
export function liveEnvironment(kube, token = "developer") {
  const KUBECONFIG = join(temporaryFolder(), "config");
  const config = {
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    clusters: [
      { name: "test", cluster: { server: kube.url, "certificate-authority": kube.tls.certificate } },
    ],
    users: [{ name: "test", user: { token } }],
  };
  writeFileSync(KUBECONFIG, JSON.stringify(config));
  return { env: { KUBECONFIG } };
}
