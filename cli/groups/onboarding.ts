import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../lib/argo/application/metadata.ts";
import { example, format, repeatable } from "../options/flags.ts";

/** The commands that give the running service its applications, check it, and take them away again. */
export function addOnboardingCommands(program: Command): void {
  const withKubeconfig = (name: string) =>
    program
      .command(name)
      .option("--kubeconfig <file>", "instead of KUBECONFIG or ~/.kube/config")
      .option("--context <name>", "instead of the kubeconfig's current context");

  withKubeconfig("import")
    .description(
      "register a running Argo CD's Applications, sets, clusters and settings; repeat it to catch up",
    )
    .option("-n, --namespace <name>", "Argo CD's namespace", DEFAULT_NAMESPACE)
    .option("--credentials", "also send the credentials of repositories, clusters and generators")
    .option("--prune", "unregister what an import registered, and Argo CD no longer has")
    .option("--force", "go on although the last import read another Argo CD")
    .option("--dry-run", "show what would change, and change nothing")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate import --context prod --dry-run"))
    .action(async (options) => (await import("../commands/import/import.ts")).importArgo(options));

  program
    .command("register")
    .description("register Applications, ApplicationSets, Secrets and ConfigMaps from files")
    .argument("<file...>", "YAML or JSON; - is stdin")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate register root.yaml repository-secret.yaml"))
    .action(async (files, options) => (await import("../commands/register.ts")).register(files, options));

  program
    .command("unregister")
    .description("forget registrations, their credentials and what they make; deletes nothing in a cluster")
    .argument("[name...]", "an application, or KIND/NAME of an applicationset, secret, configmap or host")
    .option("-n, --namespace <name>", "their namespace", DEFAULT_NAMESPACE)
    .option("-f, --file <file>", "whatever this file would register (repeatable)", repeatable)
    .option("--all", "everything; every cluster must be disconnected first")
    .option("--dry-run", "show what would be forgotten, and change nothing")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate unregister shop applicationset/fleet --dry-run"))
    .action(async (names, options) => (await import("../commands/unregister.ts")).unregister(names, options));

  withKubeconfig("doctor")
    .description("check tools, credentials, webhooks, clusters and the last import, and say how to mend each")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate doctor --context prod"))
    .action(async (options) => (await import("../commands/doctor/doctor.ts")).doctor(options));
}
