import type { Command } from "commander";
import { example, format, repeatable } from "../options/flags.ts";

const APPLIER = "NAME is a user, group:NAME a group, and * stands for any text";

/** The commands that decide which API servers may ask the guard, and whom it trusts. */
export function addAccessCommands(program: Command): void {
  const forCluster = (name: string) =>
    program.command(name).argument("<cluster>", "the name in the cluster's Secret, or in-cluster");

  forCluster("connect")
    .description("mint a token, and print the webhook registration that puts a cluster under the guard")
    .option("--url <url>", "where the API server reaches the service, if not at DRIFTGATE_URL")
    .option("--ca-file <file>", "the PEM certificate that the API server should trust there")
    .option("--fail-closed", "deny changes while the service cannot read its store")
    .option("--trust <applier>", `trust an applier (repeatable); ${APPLIER}`, repeatable)
    .addOption(format("yaml", "json"))
    .addHelpText("after", example("driftgate connect in-cluster | kubectl apply -f -"))
    .action(async (cluster, options) => (await import("../commands/connect.ts")).connect(cluster, options));

  forCluster("disconnect")
    .description("revoke a cluster's tokens, and print the webhook registration to delete")
    .addOption(format("yaml", "json"))
    .addHelpText("after", example("driftgate disconnect in-cluster | kubectl delete -f -"))
    .action(async (cluster, options) =>
      (await import("../commands/disconnect.ts")).disconnect(cluster, options),
    );

  forCluster("tokens")
    .description("list a cluster's admission tokens, oldest first")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate tokens in-cluster"))
    .action(async (cluster, options) => (await import("../commands/tokens.ts")).tokens(cluster, options));

  forCluster("revoke")
    .description("revoke admission tokens; a cluster that still uses one is no longer guarded")
    .argument("[id...]", "as driftgate tokens lists them")
    .option("--old", "all but the newest")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate revoke in-cluster --old"))
    .action(async (cluster, ids, options) =>
      (await import("../commands/tokens.ts")).revoke(cluster, ids, options),
    );

  forCluster("trust")
    .description("list, add or remove those who may change what Git owns")
    .argument("[applier...]", APPLIER)
    .option("--kind <kind>", "only this kind, such as Deployment or apps/Deployment (repeatable)", repeatable)
    .option(
      "--path <pointer>",
      "only this field, as a JSON pointer; * is any one step (repeatable)",
      repeatable,
    )
    .option("--remove", "stop trusting them; with --kind or --path, remove only that very entry")
    .addOption(format("text", "json"))
    .addHelpText(
      "after",
      example("driftgate trust in-cluster system:serviceaccount:keda:keda-operator --path /spec/replicas"),
    )
    .action(async (cluster, names, options) =>
      (await import("../commands/trust.ts")).trust(cluster, names, options),
    );
}
