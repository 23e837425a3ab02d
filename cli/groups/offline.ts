import type { Command } from "commander";
import {
  allowOption,
  crdOption,
  example,
  format,
  planFormat,
  repeatable,
  repoOption,
} from "../options/flags.ts";

/** The commands that work on files, without the service. */
export function addOfflineCommands(program: Command): void {
  const ofApplications = (name: string) =>
    program
      .command(name)
      .argument(
        "<file...>",
        "Applications, ApplicationSets, and the ConfigMaps and Secrets that they need; - is stdin",
      )
      .option("--clusters <file>", "Argo CD's cluster Secrets", repeatable)
      .addOption(repoOption())
      .addOption(allowOption())
      .addOption(format("yaml", "json"));

  ofApplications("generate")
    .description("print the Applications that ApplicationSets generate")
    .option("--explain", "print each row instead, and which generator gave each value")
    .addHelpText("after", example("driftgate generate sets.yaml --clusters clusters.yaml"))
    .action(async (files, options) => (await import("../commands/generate.ts")).generate(files, options));

  ofApplications("render")
    .description("print the objects that Applications apply; needs helm and kustomize for their sources")
    .option("--crd <file>", "CustomResourceDefinitions that the cluster has already (repeatable)", repeatable)
    .option("--show-secrets", "print Secrets' values, which are hidden otherwise")
    .addHelpText(
      "after",
      example("driftgate render application.yaml --repo https://git.example.test/deploy.git=."),
    )
    .action(async (files, options) => (await import("../commands/render.ts")).render(files, options));

  program
    .command("merge")
    .description("predict a server-side apply: the object with its owners, or the conflicts")
    .argument("<config>", "the object to apply; - is stdin")
    .requiredOption("--manager <name>", "the field manager that writes")
    .option("--live <file>", "the object in the cluster, from kubectl get --show-managed-fields")
    .addOption(crdOption())
    .option(
      "--previous-crd <file>",
      "the CRD that the owners were recorded under, to warn of what changed",
      repeatable,
    )
    .option("--force", "take conflicting fields from their owners")
    .option("--update", "create or replace the whole object, instead of applying")
    .addOption(format("yaml", "json"))
    .addHelpText("after", example("driftgate merge deployment.yaml --manager ci --live live.yaml"))
    .action(async (config, options) => (await import("../commands/merge.ts")).merge(config, options));

  program
    .command("diff")
    .description("show what applying new manifests over old ones would create, update, replace or delete")
    .argument("<old>", "a file, or a folder that is read recursively; - is stdin")
    .argument("<new>", "the same")
    .option("-n, --namespace <name>", "the namespace of the objects that name none")
    .addOption(crdOption())
    .addOption(planFormat())
    .addHelpText("after", example("helm template shop . | driftgate diff rendered/ -"))
    .action(async (old, next, options) =>
      (await import("../commands/diff/diff.ts")).diff(old, next, options),
    );
}
