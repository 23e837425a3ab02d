import { printable, shellWord } from "../base/printable.ts";
import { describeObject } from "../kube/manifest.ts";
import type { Claim } from "./claims/claim.ts";
import { gitPath, gitValue } from "./claims/shown.ts";
import type { Finding } from "./decide.ts";
import type { Drift } from "./drift.ts";
import type { Review, Verdict } from "./review.ts";

// Past 4,096 characters of warnings, the API server cuts them and drops the rest.
const WARNINGS_BUDGET = 4000;
const DENIAL_BUDGET = 256 * 1024;

/** Says what drifts, what Git has, where Git has it, and how to proceed. */
export function explain(review: Review, { claim, drifts, outcome }: Finding): Verdict {
  const deny = outcome === "denied";
  const object = describeObject({ kind: claim.kind, namespace: review.namespace, name: review.name });
  const values = claim.values ? `, with values at ${describeRevision(claim.values.commit)}` : "";
  const origin = `application ${claim.application}, ${claim.file} at ${describeRevision(claim.commit)}${values}`;
  const opening = printable(
    `${object} ${claim.holds ? `holds ${claim.holds}, which ` : ""}is owned by Git (${origin}).`,
  );
  const remedy = printable(
    `${drifts.length > 0 ? "Change it in" : "Remove it from"} ${(claim.values ?? claim).repository}, or pause the guard: ` +
      `driftgate pause ${shellWord(claim.application)} --for 30m --reason TEXT`,
  );
  const budget = (deny ? DENIAL_BUDGET : WARNINGS_BUDGET) - opening.length - remedy.length;
  const details =
    drifts.length > 0
      ? fit(
          drifts.map((drift) => describeDrift(claim, drift)),
          budget,
        )
      : ["This request deletes it."];
  return deny
    ? { allowed: false, message: [opening, ...details.map((line) => `  ${line}`), remedy].join("\n") }
    : { allowed: true, warnings: [opening, ...details, remedy].map((line) => `driftgate: ${line}`) };
}

function describeRevision(revision: string): string {
  return /^[\da-f]{40}$/.test(revision) ? `commit ${revision.slice(0, 12)}` : `version ${revision}`;
}

function describeDrift(claim: Claim, drift: Drift): string {
  const change = drift.removed ? "removed" : "changed";
  return printable(`${gitPath(claim, drift.path)} is ${change}; Git has ${gitValue(claim, drift)}`);
}

function fit(lines: readonly string[], budget: number): readonly string[] {
  let remaining = budget - 60;
  const count = lines.findIndex((line) => {
    remaining -= line.length + "driftgate: ".length;
    return remaining < 0;
  });
  return count === -1 ? lines : [...lines.slice(0, count), `and ${lines.length - count} more fields`];
}
