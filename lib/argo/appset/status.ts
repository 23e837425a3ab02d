import type { Problem } from "../../base/failure.ts";
import type { JsonObject } from "../../base/json.ts";

/** After an error in `generation` nothing is written. After one in `validation`, all but the offenders are. */
export type SetProblem = Problem & {
  readonly stage: "generation" | "validation";
  /** After an error in generation: a digest of the set's spec and of the files that its generators read. */
  readonly inputKey?: string;
  /** The names that it generates, and something else holds. */
  readonly taken?: readonly string[];
};

const ERROR_REASONS = {
  generation: "ApplicationGenerationFromParamsError",
  validation: "ApplicationValidationError",
};

/** A set's `status.conditions`, with Argo CD's types and reasons. */
export function setConditions(problem: SetProblem | undefined, lastTransitionTime: string): JsonObject[] {
  const outcome = problem
    ? { reason: ERROR_REASONS[problem.stage], message: problem.message }
    : { reason: "ApplicationSetUpToDate", message: "every Application was generated" };
  const hasRows = problem?.stage !== "generation";
  const generation = hasRows
    ? { reason: "ParametersGenerated", message: "every generator gave its rows" }
    : outcome;
  const condition = (type: string, holds: boolean, why: JsonObject) => ({
    type,
    status: holds ? "True" : "False",
    ...why,
    lastTransitionTime,
  });
  return [
    condition("ErrorOccurred", !!problem, outcome),
    condition("ParametersGenerated", hasRows, generation),
    condition("ResourcesUpToDate", !problem, outcome),
  ];
}
