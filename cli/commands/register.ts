import type { Command } from "commander";
import { invalidInput } from "../../lib/base/failure.ts";
import { printable } from "../../lib/base/printable.ts";
import { labelOf, nameOf } from "../../lib/service/registry/names.ts";
import { registeredText } from "../../lib/views/registration.ts";
import { readResourceFiles } from "../input/resource-files.ts";
import { example, format } from "../options/flags.ts";
import { printReport, type ReportFormat, warn } from "../output/output.ts";
import { failOnFailed, joinRuns, registryClient } from "../service/registry-client.ts";

export function define(command: Command): void {
  command
    .description("register Applications, ApplicationSets, AppProjects, Secrets and ConfigMaps from files")
    .argument("<file...>", "YAML or JSON; - is stdin")
    .addOption(format("text", "json"))
    .addHelpText("after", example("driftgate register root.yaml repository-secret.yaml"))
    .action(register);
}

async function register(files: string[], options: { output: ReportFormat }): Promise<void> {
  const places = new Map<string, string>();
  const passOver = (place: string) =>
    warn(printable(`${place}: passed over, since driftgate has no use for it`));
  const chosen = readResourceFiles(files, passOver).map(({ place, manifest, resource }) => {
    const name = nameOf(resource);
    const earlier = places.get(labelOf(name));
    if (earlier) throw invalidInput(`${place}: is a duplicate of ${earlier}`);
    places.set(labelOf(name), place);
    return { name, manifest, isDefinition: !("registration" in resource) };
  });
  if (chosen.length === 0) throw invalidInput(`nothing to register in ${files.join(", ")}`);

  // If it takes several requests, clusters and credentials must be there before what needs them.
  const manifests = chosen
    .toSorted((a, b) => +a.isDefinition - +b.isDefinition)
    .map(({ manifest }) => manifest);
  const outcomes = joinRuns(await registryClient().send("/api/resources", manifests, (batch) => batch));
  const resources = chosen.map(({ name }) => name);
  printReport({ resources, ...outcomes }, options.output, () => registeredText(resources, outcomes));
  failOnFailed(outcomes);
}
