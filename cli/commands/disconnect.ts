import type { Command } from "commander";
import { stringifyJson } from "../../lib/base/json.ts";
import { REGISTRATIONS } from "../../lib/guard/registration.ts";
import { counted } from "../../lib/views/common/text.ts";
import { yamlStream } from "../../lib/views/yaml.ts";
import { clusterArgument, example, format } from "../options/flags.ts";
import type { Format } from "../output/output.ts";
import { clusterAccess } from "../service/cluster-access.ts";

export function define(command: Command): void {
  command
    .description("revoke a cluster's tokens, and print the webhook registration to delete")
    .addArgument(clusterArgument())
    .addOption(format("yaml", "json"))
    .addHelpText("after", example("driftgate disconnect in-cluster | kubectl delete -f -"))
    .action(disconnect);
}

async function disconnect(clusterName: string, { output }: { output: Format }): Promise<void> {
  // First, so that a misspelt name prints nothing for kubectl to delete.
  const { revoked } = await clusterAccess(clusterName).revoke("all");
  const items = REGISTRATIONS.map(({ collection: { apiVersion }, kind, name }) => ({
    apiVersion,
    kind,
    metadata: { name },
  }));
  console.error(
    `Revoked ${counted(revoked.length, "token")}, so the cluster is no longer guarded. ` +
      "Its API server goes on asking until this output is given to kubectl delete -f -, with that cluster's --context",
  );
  process.stdout.write(
    output === "json" ? `${stringifyJson({ apiVersion: "v1", kind: "List", items })}\n` : yamlStream(items),
  );
}
