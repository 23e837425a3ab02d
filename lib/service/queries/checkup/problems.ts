import { remember } from "../../../base/concurrency.ts";
import type { FailureKind } from "../../../base/failure.ts";
import { shellWord } from "../../../base/printable.ts";
import { definitionOf } from "../../../desired/fleet/fleet.ts";
import { applicationId } from "../../../kube/identity.ts";
import type { StoredFleet } from "../../state/fleet.ts";
import { type Check, someOf } from "./check.ts";

const MAX_CAUSES = 20;

const REGISTER_CREDENTIALS =
  "register a Secret with a token that can read it, with driftgate register FILE or driftgate import --credentials";

type Cause = {
  readonly kind: FailureKind;
  readonly message: string;
  readonly names: string[];
  readonly isSet: boolean;
};

/** The worker tries every source each minute, so what it stored is a test of its credentials and tools. */
export function checkProblems({ applications, sets }: StoredFleet): Check[] {
  const causes = new Map<string, Cause>();
  for (const record of [...sets.values(), ...applications.values()]) {
    if (!record.problem) continue;
    const { kind, message } = record.problem;
    const cause = remember(causes, message, () => ({ kind, message, names: [], isSet: "set" in record }));
    cause.names.push(applicationId(definitionOf(record).metadata));
  }
  const checks = [...causes.values()].sort((a, b) => b.names.length - a.names.length).map(checkOf);
  const shown = checks.slice(0, MAX_CAUSES);
  const rest = checks.slice(MAX_CAUSES);
  if (rest.length > 0) {
    const state = rest.some((check) => check.state === "failed") ? "failed" : "warning";
    shown.push({
      area: "applications",
      state,
      message: `there are ${rest.length} more causes`,
      mend: "see driftgate status",
    });
  }

  const current = [...applications.values()].filter(({ published, problem }) => published && !problem).length;
  if (current > 0)
    shown.push({
      area: "applications",
      state: "ok",
      message: `${current} of ${applications.size} follow Git`,
    });
  if (applications.size + sets.size === 0)
    shown.push({
      area: "applications",
      state: "warning",
      message: "none is registered",
      mend: "run driftgate import, or driftgate register FILE",
    });
  return shown;
}

function checkOf({ kind, message: cause, names, isSet }: Cause): Check {
  const message = `${someOf(names)}: ${cause}`;
  if (kind === "unsupported")
    return {
      area: "applications",
      state: "warning",
      message,
      mend: "change the source, or leave it to Argo CD alone",
    };
  if (/\bHTTP 40[13]\b|credentials|needs a repository Secret|\b(?:no|the) Secret\b/.test(cause))
    return { area: "credentials", state: "failed", message, mend: REGISTER_CREDENTIALS };
  if (cause.includes("is not on PATH"))
    return {
      area: "tools",
      state: "failed",
      message,
      mend: "install it where the service runs; the schedule then tries again",
    };
  const mend =
    kind === "unavailable"
      ? "let the worker reach it; the schedule tries again each minute"
      : `correct it and push, or register it again${isSet ? "" : `; see driftgate status ${shellWord(names[0] ?? "")}`}`;
  return { area: "applications", state: "failed", message, mend };
}
