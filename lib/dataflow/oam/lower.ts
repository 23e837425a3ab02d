import { invalidInput, within } from "../../base/failure.ts";
import { parsePath, readPath } from "../../base/field-path.ts";
import { canonicalJson } from "../../base/json.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { type DeclaredCondition, type DeclaredStore, readDeclarations } from "../declarations.ts";
import { INPUTS_ANNOTATION, OUTPUTS_ANNOTATION } from "../input.ts";
import type { ExpansionBudget } from "./budget.ts";
import type { Data } from "./shapes.ts";

/** Turns a component's `dataOutputs` and `dataInputs` into annotations, appended to the object's own declarations. */
export function lowerData(
  object: Manifest,
  { dataOutputs, dataInputs }: Data,
  configuration: Manifest,
  budget: ExpansionBudget,
): Record<string, string> {
  // In OAM an expected value is read from the configuration, which never reaches the cluster.
  function literal({ valueFrom, ...condition }: DeclaredCondition): DeclaredCondition {
    const fieldPath = valueFrom?.fieldPath;
    if (!fieldPath || (condition.value ?? "") !== "") return condition;
    const place = `a condition's valueFrom.fieldPath ${fieldPath}`;
    const value = within(place, () => readPath(configuration, parsePath(fieldPath)));
    if (value === undefined) throw invalidInput(`${place} is not in the ApplicationConfiguration`);
    return { ...condition, value: budget.copy(value) };
  }
  const lowered = <Part extends { conditions: DeclaredCondition[] }>(part: Part) => ({
    ...part,
    conditions: part.conditions.length > 0 ? part.conditions.map(literal) : undefined,
  });
  const store = (given?: DeclaredStore) => given && { ...given, operations: given.operations.map(lowered) };

  const own = readDeclarations(object);
  const outputs = dataOutputs.map((output) => ({
    ...lowered(output),
    outputStore: store(output.outputStore),
  }));
  const inputs = dataInputs.map((input) => ({ ...lowered(input), inputStore: store(input.inputStore) }));
  return {
    ...(outputs.length > 0 && { [OUTPUTS_ANNOTATION]: canonicalJson([...own.outputs, ...outputs]) }),
    ...(inputs.length > 0 && { [INPUTS_ANNOTATION]: canonicalJson([...own.inputs, ...inputs]) }),
  };
}
