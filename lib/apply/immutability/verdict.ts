import { formatPath, isWithin } from "../../base/field-path.ts";
import { own } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { type Difference, differences, type Force } from "../difference/difference.ts";
import type { Side, Write } from "../update/forecast.ts";
import { refusalOfEmptied } from "./emptied.ts";
import { IMMUTABLE_FIELDS } from "./immutable-fields.ts";
import { type Refusal, refusalOf, strongest, type Update } from "./refusal.ts";
import { refusedTransitions } from "./transitions.ts";

/** A refusal and its place. It has no values, since those may be the cluster's. */
type Refused = Refusal & Pick<Difference, "steps">;

const MAX_DESCRIBED = 10;

/** What the server refuses of an update. */
export async function refusedIn(update: Update, next: Side, write: Write): Promise<Refused[]> {
  const found = differences(update.before, update.after, next.kind.schema);
  const refusals = await refusalsOf(found, update, next, write);
  return found.flatMap(({ steps }, i) => {
    const refusal = refusals[i];
    return refusal ? [{ ...refusal, steps }] : [];
  });
}

/** The strongest refusal at, above or below a listed difference. */
export function refusalNear({ steps }: Difference, refused: readonly Refused[]): Refusal | undefined {
  return strongest(refused.filter((one) => isWithin(one.steps, steps) || isWithin(steps, one.steps)));
}

export function toForce(refusal: Refusal | undefined): Force | undefined {
  return refusal && { action: refusal.action, reason: refusal.reason };
}

/** Names the refused places that no listed difference does. */
export function describeUnlisted(refused: readonly Refused[], listed: readonly Difference[]): string[] {
  return refused
    .filter((one) => !listed.some(({ steps }) => isWithin(steps, one.steps)))
    .slice(0, MAX_DESCRIBED)
    .map(({ steps, action, reason }) => {
      const verdict = action === "replace" ? "refuses" : "may refuse";
      return `the server ${verdict} to change ${formatPath(steps)} from what the cluster has: ${reason}`;
    });
}

/** One entry for each difference. */
export async function refusalsOf(
  found: readonly Difference[],
  update: Update,
  { manifest, kind }: Side,
  write: Write,
): Promise<(Refusal | undefined)[]> {
  if (write === "create" || found.length === 0) return [];
  const rules = own(IMMUTABLE_FIELDS, groupKind(manifest));
  if (rules) return found.map((difference) => refusalOf(difference, rules, update));
  if (kind.origin !== "crd") return [];
  const refused = await refusedTransitions(update, kind.schema, found);
  return found.map((difference) =>
    strongest<Refusal>([
      refused.get(difference),
      write === "apply" ? refusalOfEmptied(difference, update.after, kind.schema) : undefined,
    ]),
  );
}
