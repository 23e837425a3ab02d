import { userInfo } from "node:os";
import { type Command, InvalidArgumentError } from "commander";
import { printable } from "../../lib/base/printable.ts";
import type { SelfHealStep } from "../../lib/guard/self-heal.ts";
import type { PauseReply } from "../../lib/service/access/pauses.ts";
import { describePause } from "../../lib/views/status.ts";
import { example, format } from "../options/flags.ts";
import { printReport, type ReportFormat } from "../output/output.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

export function define(command: Command): void {
  command
    .description("let every change to an application or a cluster through, for a while")
    .argument("[application]", "NAME, or NAMESPACE/NAME")
    .addOption(format("text", "json"))
    .option("--cluster <name>", "pause this whole cluster instead")
    .requiredOption("--for <time>", "how long, such as 30m or 2h; 7d at most", duration)
    .requiredOption("--reason <text>", "why; it is recorded with each write")
    .option("--by <name>", "who pauses; by default your user name")
    .addHelpText("after", example('driftgate pause shop --for 30m --reason "checkout is down"'))
    .action(pause);
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { d: 86_400, h: 3600, m: 60, s: 1 };

function duration(text: string): number {
  if (!/^(\d+[dhms])+$/.test(text))
    throw new InvalidArgumentError("Expected a time such as 30m, 2h or 1h30m.");
  const parts = [...text.matchAll(/(\d+)(.)/g)];
  return parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
}

export type Options = { cluster?: string; output: ReportFormat };

export function pausePath(application: string | undefined, { cluster }: Options): string {
  if (application && !cluster) return applicationPath(application, "/pause");
  if (cluster && !application) return `/api/clusters/${encodeURIComponent(cluster)}/pause`;
  throw new Error("name either an application or a --cluster");
}

function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user that has no name.
    return process.env.USER ?? "unknown";
  }
}

export function selfHealLines(
  title: string,
  steps: readonly SelfHealStep[],
  which: keyof SelfHealStep,
): string[] {
  return steps.length > 0 ? ["", title, ...steps.map((step) => `  ${printable(step[which])}`)] : [];
}

async function pause(
  application: string | undefined,
  options: Options & { for: number; reason: string; by?: string },
): Promise<void> {
  const path = pausePath(application, options);
  const body = JSON.stringify({
    seconds: options.for,
    reason: options.reason,
    by: options.by ?? currentUser(),
  });
  const reply = (await clientFromEnvironment().call(path, body)) as PauseReply;
  const { selfHeal, omitted } = reply;
  const lines = [
    `Paused ${describePause(reply.pause)}`,
    ...selfHealLines(
      "Argo CD will revert your changes. To stop it, run these in order, in its own cluster:",
      selfHeal,
      "stop",
    ),
    ...selfHealLines(
      "Before the pause ends, put your change in Git and run:",
      selfHeal.toReversed(),
      "restore",
    ),
    ...(omitted
      ? ["", `${omitted} more applications deploy there. For the commands of one, pause it too.`]
      : []),
    ...(selfHeal.length === 0 && !omitted
      ? ["Automated sync is off, so Argo CD will leave your changes alone."]
      : []),
  ];
  printReport(reply, options.output, () => lines.join("\n"));
}
