import { printable } from "../base/printable.ts";
import type { Check } from "../service/queries/checkup/check.ts";
import { counted } from "./common/text.ts";

const LABELS: Readonly<Record<Check["state"], string>> = {
  ok: "ok",
  warning: "warning",
  failed: "FAILED",
  skipped: "skipped",
};

export function checksText(checks: readonly Check[]): string {
  const lines = checks.flatMap((check) => [
    `${LABELS[check.state].padEnd(8)} ${check.area.padEnd(13)} ${printable(check.message)}`,
    ...(check.state === "ok" ? [] : [`${" ".repeat(23)}-> ${printable(check.mend)}`]),
  ]);
  const count = (state: Check["state"]) => checks.filter((check) => check.state === state).length;
  const summary = `${count("ok")} ok, ${counted(count("warning"), "warning")}, ${count("failed")} failed, ${count("skipped")} skipped`;
  return [...lines, "", summary].join("\n");
}
