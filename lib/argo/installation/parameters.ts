// The flags of Argo CD's ApplicationSet controller, as `argocd-cmd-params-cm` sets them.

import { invalidInput } from "../../base/failure.ts";
import type { Settings } from "./settings.ts";

export const PARAMETERS_NAME = "argocd-cmd-params-cm";

export const SET_POLICIES = ["sync", "create-only", "create-update", "create-delete"] as const;

export type SetController = {
  /** For a set that has no `applicationsSync`. */
  readonly policy?: (typeof SET_POLICIES)[number];
  /** A set's own `applicationsSync` does not count. */
  readonly forcesPolicy?: boolean;
  /** In a `files` generator, `*` stops at a slash, and `**` stands for any number of folders. */
  readonly hasNewGlobbing?: boolean;
};

const POLICY = "applicationsetcontroller.policy";
const ALLOWS_OVERRIDE = "applicationsetcontroller.enable.policy.override";
const NEW_GLOBBING = "applicationsetcontroller.enable.new.git.file.globbing";

/** The keys that driftgate reads. Others may hold a secret, such as `otlp.headers`. */
export function usedParameters(data: Settings): Settings {
  return Object.fromEntries(
    Object.entries(data).filter(([key]) => [POLICY, ALLOWS_OVERRIDE, NEW_GLOBBING].includes(key)),
  );
}

export function toSetController(data: Settings): SetController {
  const policy = SET_POLICIES.find((known) => known === data[POLICY]);
  if (data[POLICY] && !policy) throw invalidInput(`${POLICY}: use one of ${SET_POLICIES.join(", ")}`);
  const override = data[ALLOWS_OVERRIDE]?.toLowerCase();
  return {
    ...(policy && { policy }),
    ...((override === "false" || (policy && override !== "true")) && { forcesPolicy: true }),
    ...(data[NEW_GLOBBING]?.toLowerCase() === "true" && { hasNewGlobbing: true }),
  };
}
