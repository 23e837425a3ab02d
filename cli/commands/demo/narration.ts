import type { Verdict } from "../../../lib/guard/review.ts";
import type { Plan } from "../../../lib/plan/model/plan.ts";
import { shortRevision } from "../../../lib/views/common/text.ts";
import { planOutline } from "../../../lib/views/plan/outline.ts";
import { outlineText } from "../../../lib/views/plan/text.ts";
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
        changesText(step.plan, options),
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

/** Leaves out the plan's waiting objects and notes, so that the whole demo fits on one screen. */
function changesText(plan: Plan, options: { colour: boolean }): string {
  const outline = planOutline(plan);
  const sections = outline.sections.filter(({ topic }) => topic !== "waits" && topic !== "notes");
  return outlineText({ ...outline, sections }, options);
}

function verdictLines(verdict: Verdict): readonly string[] {
  if (!verdict.allowed) return [`denied: ${verdict.message}`];
  return verdict.warnings.length > 0
    ? ["allowed, with warnings:", ...verdict.warnings]
    : ["allowed: Git declares nothing that it changes"];
}
