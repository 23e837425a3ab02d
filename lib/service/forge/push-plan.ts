import pLimit from "p-limit";
import { compareText } from "../../base/json.ts";
import { applicationId } from "../../kube/identity.ts";
import { type ApplicationPlan, type Plan, totalsOf } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import type { Fleet } from "../state/fleet.ts";
import type { RunEntry } from "../state/records.ts";
import type { FleetStore, Store } from "../state/store.ts";

/** The runs that took in a push, and the applications as the last of them left them. */
export type Published = { readonly runs: readonly string[]; readonly records: Fleet["applications"] };

export type Push = {
  readonly commit: string;
  readonly entries: readonly RunEntry[];
  readonly published: Published;
};

const READS_AT_ONCE = 16;
const NOTHING = { resources: [], unchanged: 0, unsatisfied: [] };
const RELEASED = "Git no longer owns its objects. They are not listed here, and its applier may delete them.";

/** What a push did, put together from the plans that were stored with its revisions. Nothing is rendered again. */
export async function planOfPush(store: Store, { commit, entries, published }: Push): Promise<Plan> {
  const affected = entries.filter(({ outcome }) => outcome !== "unaffected");
  const plans = await pLimit(READS_AT_ONCE).map(affected, (entry) => plansOf(store, entry, published));
  const applications = plans.flat();
  const base = "the revisions before it";
  const { summary } = totalsOf(applications);
  const { massDeletion } = totalsOf(
    await pLimit(READS_AT_ONCE).map(applications, async (plan) =>
      plan.lifecycle === "removed"
        ? { ...plan, resources: await abandonedBy(store, applicationId(plan)) }
        : plan,
    ),
  );
  return {
    base,
    head: commit,
    applications,
    summary,
    ...(massDeletion && { massDeletion }),
    unread: [],
    notes: [],
  };
}

/** What a released application had, and no other has taken. Their fate is not known, so they are only counted. */
async function abandonedBy(store: Store, id: string): Promise<Resource[]> {
  const number = (await store.getApplication(id))?.releasedRevision;
  if (number === undefined) return [];
  const { objects } = await store.getRevision(id, number);
  const facts = await store.readObjects(objects.map((object) => object.id));
  return objects
    .filter((_, index) => !facts[index]?.claims.length)
    .map(({ apiVersion, kind, namespace = "", name = "" }) => ({
      apiVersion,
      kind,
      namespace,
      name,
      action: "delete",
      changes: [],
    }));
}

async function plansOf(store: FleetStore, entry: RunEntry, published: Published): Promise<ApplicationPlan[]> {
  const { kind, namespace, name, outcome, message, released } = entry;
  const bare = { kind, namespace, name, outcome, message, ...NOTHING };
  if (released) return [{ ...bare, lifecycle: "removed", notes: [RELEASED] }];
  if (outcome !== "planned") return [bare];

  const id = applicationId(entry);
  const numbers = await revisionsBy(store, id, published);
  return Promise.all(
    numbers.map(async (number, index) => {
      const plan = await store.getRevisionPlan(id, number);
      if (!plan)
        return { ...bare, outcome: "failed", message: `the plan of revision ${number} is not stored` };
      const step = `it changed in ${numbers.length} steps, and each is listed`;
      return index === 1 ? { ...plan, notes: [...(plan.notes ?? []), step] } : plan;
    }),
  );
}

/** Oldest first. There is none if only a comment changed, and more than one if a later round changed it again. */
async function revisionsBy(store: FleetStore, id: string, { runs, records }: Published): Promise<number[]> {
  const numbers: number[] = [];
  for (let number = records.get(id)?.published?.number; number !== undefined; ) {
    const { run, previous } = await store.getRevision(id, number);
    // Runs are taken in the order of their ids.
    if (runs.every((ours) => compareText(run, ours) < 0)) break;
    if (runs.includes(run)) numbers.unshift(number);
    number = previous;
  }
  return numbers;
}
