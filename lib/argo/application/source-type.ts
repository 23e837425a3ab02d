import { equal, isList, isObject, type Json } from "../../base/json.ts";

export type Tool = "Directory" | "Helm" | "Kustomize" | "Plugin";

export const KUSTOMIZATIONS = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** Argo CD drops a block that holds only zero values, such as `directory: {recurse: false}`. */
export function holdsOnlyZeros(value: Json | undefined): boolean {
  if (isList(value)) return value.length === 0;
  if (!isObject(value)) return !value;
  // Helm's values are data, in which a zero counts.
  return Object.entries(value).every(([key, child]) =>
    key === "valuesObject" ? child === null || equal(child, {}) : holdsOnlyZeros(child),
  );
}
