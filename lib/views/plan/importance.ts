// Which changes a short view keeps.

import type { Detail } from "./detail.ts";
import type { BlockItem } from "./group.ts";

/** The lower the rank, the more a reviewer needs to see the change. */
export const RANKS = { vital: 0, ordinary: 1, setting: 2, trivial: 3 };

/** With this, the fourth change of one kind is worth as much as the first of a kind that is one rank less important. */
const RANK_FACTOR = 4;

/** For a path without its brackets. The first that matches counts. */
const RANKS_BY_PATH: readonly (readonly [RegExp, number])[] = [
  [/^(?:data|binaryData|stringData)\b|(?:^|metadata\.)annotations\b/, RANKS.setting],
  [/(?:^|metadata\.)labels\b/, RANKS.trivial],
  // Who may do what.
  [/^(?:rules|subjects|roleRef|aggregationRule)\b|\b(?:securityContext|serviceAccountName)\b/, RANKS.vital],
  // What runs.
  [/\b(?:image|command|args|replicas)\b|[cC]ontainers$/, RANKS.vital],
  // What can be reached.
  [/^spec\.(?:type|selector|ports|rules|ingress|egress)\b|\bhost(?:Network|Path|PID|IPC)\b/, RANKS.vital],
];

const BRACKETS = /\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]/g;

function rankOfDetail({ tone, label }: Detail): number {
  if (tone === "warning") return RANKS.vital;
  if (tone === "quiet" || /annotations\["checksum\b/.test(label)) return RANKS.trivial;
  const [path = ""] = label.replace(BRACKETS, "").split(" > ");
  return RANKS_BY_PATH.find(([pattern]) => pattern.test(path))?.[1] ?? RANKS.ordinary;
}

/** An item has the rank of its most important detail. */
export function rankOf({ tone, details }: BlockItem): number {
  if (tone === "warning") return RANKS.vital;
  if (details.length === 0) return tone === "quiet" ? RANKS.trivial : RANKS.ordinary;
  return details.reduce((best, detail) => Math.min(best, rankOfDetail(detail)), RANKS.trivial);
}

/**
 * Each item's turn in the queue for room, the lowest first. The most important item of each kind comes first.
 * Then the blocks and kinds take turns, and the more important items come more often.
 */
export function turnsOf(blocks: readonly (readonly BlockItem[])[]): Map<BlockItem, number> {
  const entries = blocks
    .flatMap((items, block) => items.map((item) => ({ item, block, rank: rankOf(item) })))
    .sort((a, b) => a.rank - b.rank);
  const kinds = new Set<string | undefined>();
  const counts = new Map<string, number>();
  const turns = new Map<BlockItem, number>();
  for (const { item, block, rank } of entries) {
    const kind = item.object?.kind;
    const count = (counts.get(`${block} ${kind}`) ?? 0) + 1;
    counts.set(`${block} ${kind}`, count);
    turns.set(item, kinds.has(kind) ? count * RANK_FACTOR ** rank : 0);
    kinds.add(kind);
  }
  return turns;
}

/** Sorts the changed fields by rank. Remarks, and fields with a note such as `immutable`, keep their places. */
export function withImportantFirst(item: BlockItem): BlockItem {
  const isMovable = ({ old, new: next, instead, hunks, note }: Detail) =>
    !note && (old ?? next ?? instead ?? hunks) !== undefined;
  const sorted = item.details
    .filter(isMovable)
    .map((detail) => ({ detail, rank: rankOfDetail(detail) }))
    .sort((a, b) => a.rank - b.rank)
    .values();
  const details = item.details.map((detail) => (isMovable(detail) && sorted.next().value?.detail) || detail);
  return { ...item, details };
}
