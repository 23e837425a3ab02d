import { remember } from "../../base/concurrency.ts";
import { compareText, groupBy } from "../../base/json.ts";
import type { ApplicationPlan } from "../../plan/model/plan.ts";
import type { PlanItem } from "./item.ts";
import { keysOf, type Names, ROLES, withPlaceholders } from "./placeholders.ts";

/** An application that a block applies to. `namespace` is what `<namespace>` stands for in it. */
export type Member = { readonly application: ApplicationPlan; readonly namespace?: string };

export type BlockItem = PlanItem & {
  /** Set if the sync fails at this object, or may. */
  readonly refused?: "surely" | "maybe";
  /** Set if the item holds only on some clusters, as in `only if the cluster has batch/v1`. */
  readonly condition?: string;
  /** Set if the item shows changes that several objects share. It counts the objects. */
  readonly objects?: number;
  /** In a block that spans applications: those that have the item. */
  readonly applications?: readonly ApplicationPlan[];
};

/** Items that are the same for every member. */
export type Block = {
  readonly members: readonly Member[];
  readonly items: readonly BlockItem[];
  /** It has no members, since each of its items names its own applications. */
  readonly spansApplications?: true;
};

type Row = { application: ApplicationPlan; index: number; item: BlockItem; names: Names; keys: Tally[] };

/** How many applications have an item with one key. `last` is the index of the latest such application. */
type Tally = { count: number; last: number; next?: Tally };

/**
 * Groups the items that several applications share, with the rarest first. Items are grouped only if each original can
 * be restored by filling in its application's name, cluster and namespace.
 */
export function groupItems(
  applications: readonly ApplicationPlan[],
  itemsOf: (application: ApplicationPlan) => readonly BlockItem[],
): Block[] {
  const tallies = new Map<string, Tally>();
  const rows: Row[] = [];
  for (const [index, application] of applications.entries()) {
    for (const item of itemsOf(application)) {
      const namespace = item.object?.namespace ?? "";
      const names = { application: application.name, cluster: application.cluster ?? "", namespace };
      const keys = keysOf(item, names).map((key) => count(tallies, key, index));
      rows.push({ application, index, item, names, keys });
    }
  }

  // A name may occur by chance, as `prod` does in `env: prod` on every cluster. The wider match wins.
  const repeats = collect(rows, ({ keys }) => keys.reduce((a, b) => (b.count > a.count ? b : a)));
  return collect(repeats, (alike) => alike.map(({ index }) => index).join())
    .flatMap(toBlocks)
    .sort((a, b) => a.members.length - b.members.length || compareMembers(a.members[0], b.members[0]));
}

function compareMembers(a: Member | undefined, b: Member | undefined): number {
  return a && b ? compareApplications(a.application, b.application) : 0;
}

export function compareApplications(a: ApplicationPlan, b: ApplicationPlan): number {
  return (
    compareText(a.name, b.name) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.installation ?? "", b.installation ?? "")
  );
}

function collect<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  return [...groupBy(items, keyOf).values()];
}

/** If an application has a second item with the same key, it gets another tally, so the two are never merged. */
function count(tallies: Map<string, Tally>, key: string, index: number): Tally {
  let tally = remember(tallies, key, (): Tally => ({ count: 0, last: -1 }));
  while (tally.last === index) {
    tally.next ??= { count: 0, last: -1 };
    tally = tally.next;
  }
  tally.count++;
  tally.last = index;
  return tally;
}

function inNamespace(item: BlockItem, namespace: string): BlockItem {
  return item.object ? { ...item, object: { ...item.object, namespace } } : item;
}

/** `repeats` have the same applications. A block can explain only one meaning of `<namespace>`. */
function toBlocks(repeats: readonly (readonly Row[])[]): Block[] {
  const shown = repeats.map(show).filter((item) => item !== undefined);
  const meaningOf = ({ namespaces }: Shown) => namespaces && JSON.stringify(namespaces);
  const first = shown.map(meaningOf).find(Boolean) ?? "";
  return collect(shown, (item) => meaningOf(item) ?? first).map((items) => {
    const namespaces = items.find((item) => item.namespaces)?.namespaces;
    return {
      members: (repeats[0] ?? []).map(({ application }, i) => ({ application, namespace: namespaces?.[i] })),
      items: items.map(({ item }) => item),
    };
  });
}

type Shown = { readonly item: BlockItem; readonly namespaces?: readonly string[] };

function show(rows: readonly Row[]): Shown | undefined {
  const [first] = rows;
  if (!first || rows.length === 1) return first;
  const varying = ROLES.filter((role) => rows.some(({ names }) => names[role] !== first.names[role]));
  const isExact = rows.every(({ keys }) => keys[0] === first.keys[0]);
  const item = isExact ? first.item : withPlaceholders(first.item, first.names, varying);
  if (!varying.includes("namespace")) return { item: inNamespace(item, first.names.namespace) };
  const twin = ROLES.find((role) => rows.every(({ names }) => names[role] === names.namespace));
  return {
    item: inNamespace(item, `<${twin}>`),
    ...(twin === "namespace" && { namespaces: rows.map(({ names }) => names.namespace) }),
  };
}
