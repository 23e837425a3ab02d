// The rules of driftgate.yaml in the service's plans. It reads nothing else of that file.

import { type Circumstances, withRules } from "../../plan/checks/gate.ts";
import { readConfigVersion, warnOfVersions } from "../../plan/discovery/config-versions.ts";
import { type Plan, withWarnings } from "../../plan/model/plan.ts";
import type { Tree } from "../../repository/tree.ts";
import { maskRecord } from "../../secrets/records.ts";

/** Applies the base's rules. The head's are only checked, and only if `head` is given. */
export async function underRules(
  plan: Plan,
  trees: { readonly base: Tree; readonly head?: Tree },
  circumstances: Circumstances,
): Promise<Plan> {
  const base = await readConfigVersion(trees.base);
  const head = trees.head ? await readConfigVersion(trees.head) : base;
  return withWarnings(
    withRules(plan, base.config, circumstances),
    maskRecord(warnOfVersions(base, head, ["failOn", "waivers"]), circumstances.mask),
  );
}
