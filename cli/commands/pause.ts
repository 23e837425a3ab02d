import { userInfo } from "node:os";
import { printable } from "../../lib/base/printable.ts";
import type { SelfHealStep } from "../../lib/guard/self-heal.ts";
import type { PauseReply, ResumeReply } from "../../lib/service/access/pauses.ts";
import { describePause } from "../../lib/views/status.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { applicationPath, clientFromEnvironment } from "../service/service-client.ts";

type Options = { cluster?: string; output: ReportFormat };

function pausePath(application: string | undefined, { cluster }: Options): string {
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

function commands(title: string, steps: readonly SelfHealStep[], which: keyof SelfHealStep): string[] {
  return steps.length > 0 ? ["", title, ...steps.map((step) => `  ${printable(step[which])}`)] : [];
}

export async function pause(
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
    ...commands(
      "Argo CD will revert your changes. To stop it, run these in order, in its own cluster:",
      selfHeal,
      "stop",
    ),
    ...commands("Before the pause ends, put your change in Git and run:", selfHeal.toReversed(), "restore"),
    ...(omitted
      ? ["", `${omitted} more applications deploy there. For the commands of one, pause it too.`]
      : []),
    ...(selfHeal.length === 0 && !omitted
      ? ["Automated sync is off, so Argo CD will leave your changes alone."]
      : []),
  ];
  printReport(reply, options.output, () => lines.join("\n"));
}

export async function resume(application: string | undefined, options: Options): Promise<void> {
  const path = pausePath(application, options);
  const reply = (await clientFromEnvironment().send("DELETE", path)) as ResumeReply;
  const lines = [
    reply.ended ? printable(`Resumed ${reply.ended.kind} ${reply.ended.name}.`) : "It was not paused.",
    ...commands("If you stopped Argo CD's sync, start it again:", reply.selfHeal.toReversed(), "restore"),
  ];
  printReport(reply, options.output, () => lines.join("\n"));
}
