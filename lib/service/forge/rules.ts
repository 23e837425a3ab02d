// The rules of driftgate.yaml in the service's plans. It reads nothing else of that file.

import { type Circumstances, withRules } from "../../plan/checks/gate.ts";
import { readConfigVersion, warnOfVersions } from "../../plan/discovery/config-versions.ts";
import { type Plan, withWarnings } from "../../plan/model/plan.ts";
import type { Tree } from "../../repository/tree.ts";
import { maskRecord } from "../../secrets/records.ts";

/** Applies the rules at `tip`. Those of a pull request's `base` and `head` are only checked and compared. */
export async function underRules(
  plan: Plan,
  trees: { readonly tip: Tree; readonly base?: Tree; readonly head?: Tree },
  circumstances: Circumstances,
): Promise<Plan> {
  const tip = await readConfigVersion(trees.tip);
  const base = trees.base ? await readConfigVersion(trees.base) : tip;
  const head = trees.head ? await readConfigVersion(trees.head) : tip;
  return withWarnings(
    withRules(plan, tip.config, circumstances),
    maskRecord(warnOfVersions({ base, head, tip }, ["failOn", "waivers"]), circumstances.mask),
  );
}
