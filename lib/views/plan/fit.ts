import type { Block } from "./group.ts";
import type { PlanItem } from "./item.ts";
import { linesOf, moreLines } from "./lines.ts";
import { bytes, FENCE_CLOSE, FENCE_OPEN, fencedLine } from "./markup.ts";
import type { Section } from "./sections.ts";

// Fits a plan into a number of bytes. Every item gets a few lines before any item gets many.

/** A title or heading, which is written only if an item below it is shown. */
type Frame = { readonly text: () => string; written?: string };

type Slot = {
  readonly topic: Section["topic"];
  readonly item: PlanItem;
  readonly applications: number;
  readonly title: Frame;
  readonly heading: Frame;
  lines?: readonly string[];
  shown: number;
  size: number;
};

export type Omissions = {
  /** Items that are not shown at all, counted once for each of their applications. */
  readonly missing: Readonly<Record<Section["topic"], number>>;
  readonly shortened: number;
};

const FENCE_BYTES = bytes(FENCE_OPEN + FENCE_CLOSE);
const MAX_MISSES = 20;
const STAGES = [3, 10, 30, 100, 300, 1000];

type HeadingOf = (block: Block) => string;

/** The sections in full, or undefined if they exceed `room` bytes. */
export function wholeSections(
  sections: readonly Section[],
  headingOf: HeadingOf,
  room: number,
): string | undefined {
  const slots = slotsOf(sections, headingOf);
  grow(slots, Number.POSITIVE_INFINITY, room);
  return slots.every(({ shown }) => shown > 0) ? write(slots) : undefined;
}

export function fitSections(
  sections: readonly Section[],
  headingOf: HeadingOf,
  room: number,
): { readonly text: string } & Omissions {
  const slots = slotsOf(sections, headingOf);
  const about = (...topics: Section["topic"][]) =>
    topics.map((topic) => slots.filter((slot) => slot.topic === topic)).filter(({ length }) => length > 0);
  const urgent = about("failures", "refusals", "destructive");
  const others = about("changes", "waits", "drift", "notes");

  let left = room;
  function share(groups: readonly (readonly Slot[])[], ...stages: number[]): void {
    // Each group first gets an equal share, so that a thousand failures leave room for one deletion and its reason.
    for (const [index, group] of groups.entries()) {
      const othersPart = left - left / (groups.length - index);
      for (const lines of stages) left -= grow(group, lines, left - othersPart);
    }
    for (const lines of stages) for (const group of groups) left -= grow(group, lines, left);
  }
  share(urgent, 1, 5);
  const isUrgentShown = urgent.flat().every(({ shown }) => shown > 0);
  for (const lines of STAGES) share(isUrgentShown ? [...urgent, ...others] : urgent, lines);
  return { text: write(slots), ...omissionsOf(slots) };
}

function slotsOf(sections: readonly Section[], headingOf: HeadingOf): Slot[] {
  const slots: Slot[] = [];
  for (const section of sections) {
    const title = { text: () => (section.title ? `#### ${section.title}\n\n` : ""), written: undefined };
    for (const block of section.blocks) {
      const heading = { text: () => headingOf(block), written: undefined };
      const applications = Math.max(block.members.length, 1);
      for (const item of block.items) {
        const topic = section.topic === "destructive" && !item.destructive ? "changes" : section.topic;
        slots.push({ topic, item, applications, title, heading, lines: undefined, shown: 0, size: 0 });
      }
    }
  }
  return slots;
}

/** Grows each slot to at most `most` lines while `room` lasts. Returns the bytes spent. */
function grow(slots: readonly Slot[], most: number, room: number): number {
  let spent = 0;
  let misses = 0;
  for (const slot of slots) {
    slot.lines ??= linesOf(slot.item).map(fencedLine);
    // Saying that one line is left out takes a line too.
    const shown =
      slot.lines.length <= most + 1 && most > 1 ? slot.lines.length : Math.min(most, slot.lines.length);
    if (shown <= slot.shown) continue;
    const size = bytes(excerpt(slot.lines, shown));
    const title = slot.title.written ?? slot.title.text();
    const heading = slot.heading.written ?? slot.heading.text();
    const frames =
      (slot.title.written === undefined ? bytes(title) : 0) +
      (slot.heading.written === undefined ? bytes(heading) + FENCE_BYTES : 0);
    if (spent + frames + size - slot.size > room) {
      // A smaller item may still fit, but searching thousands of items is slow.
      if (++misses > MAX_MISSES) break;
      continue;
    }
    spent += frames + size - slot.size;
    slot.shown = shown;
    slot.size = size;
    slot.title.written = title;
    slot.heading.written = heading;
  }
  return spent;
}

function excerpt(lines: readonly string[], shown: number): string {
  const rest = shown < lines.length ? fencedLine(moreLines(lines.length - shown)) : "";
  return lines.slice(0, shown).join("") + rest;
}

function write(slots: readonly Slot[]): string {
  return slots
    .filter(({ shown }) => shown > 0)
    .map(({ title, heading, lines = [], shown }, index, all) => {
      const before = all[index - 1];
      const after = all[index + 1];
      return [
        before?.title === title ? "" : title.written,
        before?.heading === heading ? "" : heading.written + FENCE_OPEN,
        excerpt(lines, shown),
        after?.heading === heading ? "" : FENCE_CLOSE,
      ].join("");
    })
    .join("");
}

function omissionsOf(slots: readonly Slot[]): Omissions {
  const missing = { failures: 0, refusals: 0, destructive: 0, changes: 0, waits: 0, drift: 0, notes: 0 };
  for (const { topic, item, shown, applications } of slots) {
    const isRemark = !item.object && (topic === "changes" || topic === "destructive");
    if (shown === 0) missing[isRemark ? "notes" : topic] += applications;
  }
  const shortened = slots.filter(({ shown, lines = [] }) => shown > 0 && shown < lines.length).length;
  return { missing, shortened };
}
