import type { Verdict } from "../../../lib/guard/review.ts";
import { shortRevision } from "../../../lib/views/common/text.ts";
import { planText } from "../../../lib/views/plan/text.ts";
import type { Step } from "./story.ts";

export const OPENING =
  "driftgate's Lambda bundles, on a local emulator, with a real Git repository of examples/demo.";
export const CLOSING =
  "Next: driftgate plan in a checkout of your own, or driftgate dev to keep the service running.";

/** The step's action, with its results indented below. */
export function narrate(step: Step, options: { colour: boolean }): string {
  const [action, ...results] = linesOf(step, options);
  return `${action}\n${results
    .join("\n")
    .trimEnd()
    .replace(/^(?=.)/gm, "     ")}`;
}

function linesOf(step: Step, options: { colour: boolean }): string[] {
  switch (step.step) {
    case "register":
      return [
        "Register an Argo CD ApplicationSet. Its merge generator lays an override for prod over a list of stages.",
        ...step.applications.map(
          ({ name, guard }) => `${name}: generated, with driftgate.io/guard: ${guard}`,
        ),
      ];
    case "plan":
      return [
        "Change the image and the load balancer's class, and run: driftgate plan",
        planText(step.plan, options),
      ];
    case "push":
      return [
        `git push ${shortRevision(step.commit)}. Its webhook has the service record which fields Git owns.`,
        ...step.applications.map(({ name, revision }) => `${name}: status.sync.revision is ${revision}`),
      ];
    case "review":
      return [`The admission review of: ${step.command}`, ...verdictLines(step.verdict)];
  }
}

function verdictLines(verdict: Verdict): readonly string[] {
  if (!verdict.allowed) return [`denied: ${verdict.message}`];
  return verdict.warnings.length > 0
    ? ["allowed, with warnings:", ...verdict.warnings]
    : ["allowed: Git declares nothing that it changes"];
}
