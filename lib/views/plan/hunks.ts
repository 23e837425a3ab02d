import { pairByLikeness } from "../../apply/difference/likeness.ts";

export const isChanged = (line: string) => line.startsWith("-") || line.startsWith("+");

/** For each line of a diff that was edited, the index of its other version. */
export function partnersIn(hunks: readonly string[]): Map<number, number> {
  const partners = new Map<number, number>();
  const endOfRun = (sign: string, start: number) => {
    let end = start;
    while (hunks[end]?.startsWith(sign)) end++;
    return end;
  };
  const texts = (start: number, end: number) => hunks.slice(start, end).map((line) => line.slice(1));
  for (let removed = 0; removed < hunks.length; ) {
    const added = endOfRun("-", removed);
    const end = endOfRun("+", added);
    const pairs =
      removed < added && added < end ? pairByLikeness(texts(removed, added), texts(added, end)) : [];
    for (const { oldIndex, newIndex } of pairs)
      if (oldIndex !== undefined && newIndex !== undefined)
        partners.set(removed + oldIndex, added + newIndex).set(added + newIndex, removed + oldIndex);
    removed = Math.max(end, removed + 1);
  }
  return partners;
}
