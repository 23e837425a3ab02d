import { groupKind, type ObjectType } from "./catalog.ts";

const RUNS = ["batch/Job", "/Pod", "argoproj.io/Workflow"];

/** Whether objects of this type run to an end, so that making one anew is how it is run again. */
export function runsToAnEnd(type: ObjectType): boolean {
  return RUNS.includes(groupKind(type));
}
