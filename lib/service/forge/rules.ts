// The rules of driftgate.yaml in the service's plans. It reads nothing else of that file.

import { someOf } from "../../base/printable.ts";
import { type Circumstances, failingFindings, withRules } from "../../plan/checks/gate.ts";
import { readConfigVersion, warnOfVersions } from "../../plan/discovery/config-versions.ts";
import { type Plan, withWarnings } from "../../plan/model/plan.ts";
import type { Tree } from "../../repository/tree.ts";
import { maskRecord } from "../../secrets/records.ts";

const MAX_CODES = 3;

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

/** For a commit status, as in `Fails on data-loss, privileged`. Undefined unless a finding fails the plan. */
export function describeFailingCodes(plan: Plan): string | undefined {
  const codes = new Set(failingFindings(plan).map(({ code }) => code));
  return codes.size > 0 ? `Fails on ${someOf([...codes], MAX_CODES)}` : undefined;
}
