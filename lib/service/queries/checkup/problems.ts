import { remember } from "../../../base/concurrency.ts";
import type { FailureKind } from "../../../base/failure.ts";
import { shellWord, someOf } from "../../../base/printable.ts";
import { definitionOf } from "../../../desired/fleet/fleet.ts";
import { applicationId } from "../../../kube/identity.ts";
import type { StoredFleet } from "../../state/fleet.ts";
import { type Check, failed, ok, warning } from "./check.ts";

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
    const worst = rest.some(({ state }) => state === "failed") ? failed : warning;
    shown.push(worst("applications", `there are ${rest.length} more causes`, "see driftgate status"));
  }

  const current = [...applications.values()].filter(({ published, problem }) => published && !problem).length;
  if (current > 0) shown.push(ok("applications", `${current} of ${applications.size} follow Git`));
  if (applications.size + sets.size === 0)
    shown.push(
      warning("applications", "none is registered", "run driftgate import, or driftgate register FILE"),
    );
  return shown;
}

function checkOf({ kind, message: cause, names, isSet }: Cause): Check {
  const message = `${someOf(names)}: ${cause}`;
  if (kind === "unsupported")
    return warning("applications", message, "change the source, or leave it to Argo CD alone");
  if (/\bHTTP 40[13]\b|credentials|needs a repository Secret|\b(?:no|the) Secret\b/.test(cause))
    return failed("credentials", message, REGISTER_CREDENTIALS);
  if (cause.includes("is not on PATH"))
    return failed("tools", message, "install it where the service runs; the schedule then tries again");
  const mend =
    kind === "unavailable"
      ? "let the worker reach it; the schedule tries again each minute"
      : `correct it and push, or register it again${isSet ? "" : `; see driftgate status ${shellWord(names[0] ?? "")}`}`;
  return failed("applications", message, mend);
}
