import { invalidInput, within } from "../../base/failure.ts";
import type { JsonObject } from "../../base/json.ts";
import type { ExpansionBudget } from "./budget.ts";
import type { Component, ConfiguredComponent } from "./shapes.ts";

/** A Component's workload with an entry's values. A Failure names the parameter, and never its value. */
export function withParameters(
  { workload, parameters }: Component,
  given: ConfiguredComponent["parameterValues"],
  budget: ExpansionBudget,
): JsonObject {
  const declared = byName(parameters, "declared");
  const values = byName(given, "given");
  const stray = given.find(({ name }) => !declared.has(name));
  if (stray) {
    const known = [...declared.keys()].slice(0, 20).join(", ") || "none";
    throw invalidInput(`unknown parameter ${JSON.stringify(stray.name)}; the Component has: ${known}`);
  }

  let written = workload;
  for (const { name, fieldPaths, required } of parameters) {
    const value = values.get(name)?.value;
    if (value === undefined && required) throw invalidInput(`parameter ${JSON.stringify(name)} is required`);
    if (value === undefined) continue;
    for (const fieldPath of fieldPaths) {
      written = within(`parameter ${JSON.stringify(name)} cannot write ${fieldPath}`, () =>
        budget.write(written, fieldPath, value),
      );
    }
  }
  return written;
}

function byName<Item extends { name: string }>(items: readonly Item[], verb: string): Map<string, Item> {
  const named = new Map<string, Item>();
  for (const item of items) {
    if (named.has(item.name)) throw invalidInput(`parameter ${JSON.stringify(item.name)} is ${verb} twice`);
    named.set(item.name, item);
  }
  return named;
}
