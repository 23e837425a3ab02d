import type { Command } from "commander";
import { Failure, invalidInput, within } from "../../lib/base/failure.ts";
import { stringifyJson } from "../../lib/base/json.ts";
import { switchCommand, webhookBase, webhookRegistrations } from "../../lib/guard/registration.ts";
import { yamlStream } from "../../lib/views/yaml.ts";
import { readText } from "../input/read-text.ts";
import { APPLIER_HELP, clusterArgument, example, format, repeatable } from "../options/flags.ts";
import type { Format } from "../output/output.ts";
import { clusterAccess, toApplier } from "../service/cluster-access.ts";

export function define(command: Command): void {
  command
    .description("mint a token, and print the webhook registration that puts a cluster under the guard")
    .addArgument(clusterArgument())
    .option("--url <url>", "where the API server reaches the service, if not at DRIFTGATE_URL")
    .option("--ca-file <file>", "the PEM certificate that the API server should trust there")
    .option("--fail-closed", "deny changes while the service cannot read its store")
    .option("--trust <applier>", `trust an applier (repeatable); ${APPLIER_HELP}`, repeatable)
    .addOption(format("yaml", "json"))
    .addHelpText("after", example("driftgate connect in-cluster | kubectl apply -f -"))
    .action(connect);
}

type Options = { url?: string; caFile?: string; failClosed?: boolean; trust?: string[]; output: Format };

async function connect(clusterName: string, options: Options): Promise<void> {
  const access = clusterAccess(clusterName);
  // Validate the options first, so that a mistake does not leave an unused token behind.
  const base = baseOf(options);
  const authorities = options.caFile === undefined ? undefined : readCertificates(options.caFile);
  const appliers = (options.trust ?? []).map((name) => toApplier(name));
  if (appliers.length > 0) await access.trust(appliers);
  const { token, id } = await access.mint(!!options.failClosed);

  const items = webhookRegistrations({ base, clusterName, token, tokenId: id, authorities });
  const notes = [
    `The webhooks' URLs hold token ${id}, which fails ${options.failClosed ? "closed" : "open"}. Keep it out of Git.`,
    "To switch the guard off:",
    `  ${switchCommand("off")}`,
    "To switch it on again:",
    `  ${switchCommand("on")}`,
  ];
  console.error(notes.join("\n"));
  process.stdout.write(
    options.output === "json"
      ? `${stringifyJson({ apiVersion: "v1", kind: "List", items })}\n`
      : notes.map((line) => `# ${line}\n`).join("") + yamlStream(items),
  );
}

function baseOf({ url }: Options): string {
  if (url !== undefined) return within("--url", () => webhookBase(url));
  try {
    return webhookBase(process.env.DRIFTGATE_URL ?? "");
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw invalidInput(`DRIFTGATE_URL: ${error.message}; give the one that it should call with --url`);
  }
}

/** Only the certificates: the file may hold a private key too. */
function readCertificates(file: string): string {
  const certificates = readText(file).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!certificates) throw invalidInput(`${file}: holds no PEM certificate`);
  return `${certificates.join("\n")}\n`;
}
