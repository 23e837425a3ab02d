import { lastingHooks } from "./hooks.ts";
import type { Operation } from "./record.ts";

type Target = Pick<Operation, "revision" | "render" | "commits" | "manual" | "startedAt">;

/** Hooks belong to the manifests: those that have run for the same render do not run again, unless somebody asks. */
export function startOperation(target: Target, previous: Operation | undefined): Operation {
  const same = previous?.render === target.render && !target.manual?.rerunHooks ? previous : undefined;
  // A revision that changes no manifest is no reason to undo drift, or to wait for health again.
  const { visited = 0, passed = 0 } = same?.phase === "Succeeded" && !target.manual ? same : {};
  const hooks = lastingHooks(same?.hooks ?? {});
  return { ...target, phase: "Running", message: "started", visited, passed, hooks, results: {}, retries: 0 };
}

export function retryOperation({ retryAt, failure, ...operation }: Operation): Operation {
  const results = Object.entries(operation.results).filter(([, { action }]) => action !== "fail");
  return {
    ...operation,
    hooks: lastingHooks(operation.hooks),
    results: Object.fromEntries(results),
    retries: operation.retries + 1,
  };
}
