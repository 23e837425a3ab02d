import type { Problem } from "../../base/failure.ts";
import type { JsonObject } from "../../base/json.ts";

/** After an error in `generation` nothing is written. After one in `validation`, all but the offenders are. */
export type SetProblem = Problem & {
  readonly stage: "generation" | "validation";
  /**
   * A change that leaves this digest alone does not touch the problem. It covers the spec and the files that the
   * generators read, or after `validation` the refused rows and the paths that those name.
   */
  readonly inputKey?: string;
  /** The Git repositories that the refused rows read. */
  readonly repositories?: readonly string[];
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
