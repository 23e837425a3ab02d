import { readRecording } from "../recording.ts";
import type { Scenario } from "../scenario.ts";
import { disagreements } from "./compare.ts";
import { planOf } from "./plan.ts";

/** Where the plan of a scenario and its recording disagree. */
export async function replay(scenario: Scenario): Promise<string[]> {
  const recording = readRecording(scenario.name);
  if (recording?.scenario !== scenario.digest)
    return [`its recording is ${recording ? "stale" : "missing"}: run npm run test:argo -- ${scenario.name}`];
  return planOf(scenario).then(
    (plan) => disagreements(plan, recording),
    (error) => [`there is no plan: ${error}`],
  );
}
