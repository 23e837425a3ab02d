import { CUSTOM_EXAMPLES } from "./custom.ts";
import { OTHER_EXAMPLES } from "./others.ts";
import { POD_EXAMPLES } from "./pods.ts";
import { WORKLOAD_EXAMPLES } from "./workloads.ts";

/** A unit test holds driftgate to these, and a cluster test holds them to a real API server. */
export const EXAMPLES = [...POD_EXAMPLES, ...WORKLOAD_EXAMPLES, ...OTHER_EXAMPLES, ...CUSTOM_EXAMPLES];

/** The path of every value in a manifest, but for those that say which kind it is. */
export function pathsIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const here = [...path, Array.isArray(value) ? Number(key) : key];
    if (path.length === 0 && ["apiVersion", "kind"].includes(key)) return [];
    return [...(`${here}` === "metadata" ? [] : [here]), ...pathsIn(child, here)];
  });
}
