// A top is a chart or an overlay that is applied from outside Git. In a plan, an Application stands in for whatever
// applies it, and is only assumed to prune.

import type { Finding } from "./finding.ts";
import type { Resource } from "./resource.ts";

/** No real Application has a slash in its name. */
export function isStandIn({ name }: { readonly name: string }): boolean {
  return name.includes("/");
}

/** The top that must prune, if this object is to be deleted. */
export function assumedPrunerOf({ removal, replacement }: Resource): string | undefined {
  return removal?.ifPrunedBy ?? replacement?.ifPrunedBy;
}

/** A finding that holds only if this top prunes says so, and is no error. */
export function restingOn<Risk extends Pick<Finding, "severity" | "message">>(
  top: string | undefined,
  risk: Risk,
): Risk {
  if (!top) return risk;
  return {
    ...risk,
    severity: risk.severity === "error" ? "warning" : risk.severity,
    message: `${risk.message}; this assumes that whatever applies ${top} prunes`,
  };
}
