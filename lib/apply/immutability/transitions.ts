import { remember } from "../../base/concurrency.ts";
import { invalidInput } from "../../base/failure.ts";
import { type FieldPath, formatPath } from "../../base/field-path.ts";
import type { Json } from "../../base/json.ts";
import type { Schema, TransitionRule } from "../../kube/schema/schema.ts";
import type { EvaluateRule } from "../cel/evaluate.ts";
import { type RuleSite, sitesIn, unescapeField } from "../cel/transition-sites.ts";
import { type Difference, type ForcedReplacement, isShuffle } from "../difference/difference.ts";
import { holdsUnknown, isWhollyUnknown } from "../difference/unknown.ts";
import { strongest } from "./rules.ts";

const EQUALITY = /^\s*(?:self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;
const SELECTION = /\b(?:self|oldSelf)\b((?:\.\??\w+\b(?!\s*\())*)/g;
const MAX_REASON_LENGTH = 200;

/** The differences that a CRD's transition rules refuse or may refuse. Throws if a rule refuses even a creation. */
export async function refusedTransitions(
  sides: { readonly before?: Json; readonly after: Json },
  schema: Schema,
  found: readonly Difference[],
): Promise<Map<Difference, ForcedReplacement>> {
  const forces = new Map<Difference, ForcedReplacement>();
  function refuse(difference: Difference, action: ForcedReplacement["action"], reason: string): void {
    const force = { action, reason };
    forces.set(difference, strongest([forces.get(difference), force]) ?? force);
  }
  const near = indexByPath(found);
  let evaluate: EvaluateRule | undefined;

  for (const site of sitesIn(sides.before, sides.after, schema)) {
    const read = near(site.steps).filter((difference) => reads(site, difference));
    const reason = reasonOf(site.rule);
    // Most rules are `self == oldSelf`, which can be checked without loading the CEL library.
    if (EQUALITY.test(site.rule.rule) && !read.some((difference) => difference.schema.format)) {
      for (const difference of read.filter((each) => !isShuffle(each))) {
        const hasUnknown = [difference.old, difference.next].some(isWhollyUnknown);
        refuse(difference, hasUnknown ? "may-replace" : "replace", reason);
      }
      continue;
    }
    const open = read.filter(({ old, next }) => holdsUnknown(old) || holdsUnknown(next));
    for (const difference of open) refuse(difference, "may-replace", reason);
    if (open.length > 0 || (site.old === undefined && holdsUnknown(site.next))) continue;

    evaluate ??= (await import("../cel/evaluate.ts")).createEvaluator();
    const holds = evaluate(site);
    if (holds === undefined || (!holds && holdsUnknown(site.old))) {
      for (const difference of read)
        refuse(difference, "may-replace", `${reason}; driftgate cannot evaluate this rule`);
    } else if (!holds) {
      if (site.old === undefined)
        throw invalidInput(`${formatPath(site.steps) || "the object"} is refused: ${reason}`);
      // A rule such as `self > oldSelf` refuses any update that leaves its field alone.
      for (const difference of read.length > 0 ? read : found.slice(0, 1))
        refuse(difference, "replace", reason);
    }
  }
  return forces;
}

function reasonOf({ rule, message }: TransitionRule): string {
  const reason = message ?? (EQUALITY.test(rule) ? "immutable" : `the CRD requires ${rule}`);
  return reason.replace(/\s+/g, " ").trim().slice(0, MAX_REASON_LENGTH);
}

/** Indexes the differences, so that those at, below or above a path are found without scanning them all. */
function indexByPath(found: readonly Difference[]): (steps: FieldPath) => Difference[] {
  const prefixes = (steps: FieldPath) => ["", ...steps.map((_, i) => formatPath(steps.slice(0, i + 1)))];
  const exactly = new Map(found.map((difference) => [formatPath(difference.steps), difference]));
  const beneath = new Map<string, Difference[]>();
  for (const difference of found)
    for (const prefix of prefixes(difference.steps)) remember(beneath, prefix, () => []).push(difference);
  return (steps) => {
    const above = prefixes(steps)
      .slice(0, -1)
      .flatMap((prefix) => exactly.get(prefix) ?? []);
    return [...above.filter((each) => !isShuffle(each)), ...(beneath.get(formatPath(steps)) ?? [])];
  };
}

/** Whether a rule reads the changed field. `self.x == oldSelf.x` on a parent does not read the parent's `y`. */
function reads({ rule, steps }: RuleSite, difference: Difference): boolean {
  // Rules see nothing of an object's metadata but its name.
  if (difference.steps[0] === "metadata") return false;
  const rest = difference.steps.slice(steps.length);
  const text = rule.rule.replaceAll("oldSelf.hasValue()", "").replaceAll("oldSelf.value()", "oldSelf");
  return [...text.matchAll(SELECTION)].some(([, chain = ""]) =>
    chain
      .split(/\.\??/)
      .slice(1, rest.length + 1)
      .every((name, i) => unescapeField(name) === rest[i] || name === rest[i]),
  );
}
