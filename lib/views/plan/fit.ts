import { RANKS } from "./importance.ts";
import { bytes, type Frame } from "./markup.ts";

// Fits the pieces of a Markdown document into a number of bytes, and leaves out the least important first.

export type Topic =
  | "failures"
  | "errors"
  | "warnings"
  | "refusals"
  | "destructive"
  | "applications"
  | "consequences"
  | "infos"
  | "changes"
  | "shared"
  | "waits"
  | "drift"
  | "notes"
  | "untouched"
  | "waived";

export type Piece = {
  readonly topic: Topic;
  /** How many things of its topic it stands for. */
  readonly count: number;
  /** The outermost first. A frame is written only if a piece inside it is shown. Its pieces are next to each other. */
  readonly frames: readonly Frame[];
  /** Set if it is left out before anything that is not. */
  readonly isMinor?: boolean;
  /** A piece never takes the room that one with a lower rank did not fit into. */
  readonly rank?: number;
  /** The pieces of a topic get room in this order, then by rank, and then in the document's order. */
  readonly turn?: number;
  /** The piece in about `most` lines, or with lists of at most that many names. */
  write(most: number): { readonly text: string; readonly isWhole: boolean };
};

export type Omissions = {
  /** The pieces that are not shown at all. */
  readonly missing: readonly Piece[];
  readonly shortened: number;
};

type Slot = { readonly piece: Piece; text?: string; size: number; isWhole: boolean };

const UNLIMITED = Number.POSITIVE_INFINITY;
const MAX_MISSES = 20;
/** In bytes. */
const LONG_PIECE = 1000;
const STAGES = [10, 30, 100, 300, 600, 1000, 1500, 2200, UNLIMITED];

/** The pieces in full, or undefined if they exceed `room` bytes. */
export function writeWhole(pieces: readonly Piece[], room: number): string | undefined {
  const slots = pieces.map(emptySlot);
  grow(slots, UNLIMITED, room, new Set());
  return slots.every(({ isWhole }) => isWhole) ? write(slots) : undefined;
}

/** Among pieces of equal weight, every piece gets a few lines before any piece gets many. */
export function writeFitted(pieces: readonly Piece[], room: number): { readonly text: string } & Omissions {
  const slots = pieces.map(emptySlot);
  const about = (...topics: Topic[]) =>
    slots.filter(({ piece }) => topics.includes(piece.topic) && !piece.isMinor).sort(compareTurns);
  const urgent = [about("failures"), about("errors", "warnings"), about("refusals"), about("destructive")];
  const overview = [about("applications"), about("consequences"), about("infos")];
  const changes = [about("changes", "shared")];
  const minor = [
    about("waits"),
    about("drift"),
    about("untouched", "notes"),
    slots.filter(({ piece }) => piece.isMinor),
  ];

  const opened = new Set<Frame>();
  let left = room;
  function share(all: readonly (readonly Slot[])[], stages: readonly number[], reserved = 0): void {
    const groups = all.filter(({ length }) => length > 0);
    // Each group first gets an equal share, so that a thousand failures leave room for one deletion and its reason.
    for (const [index, group] of groups.entries()) {
      const othersPart = left - (left - reserved) / (groups.length - index);
      for (const most of stages) left -= grow(group, most, left - othersPart, opened);
    }
    for (const most of stages) for (const group of groups) left -= grow(group, most, left - reserved, opened);
  }

  share(urgent, [1, 5]);
  const admitted = [...urgent];
  if (isShown(admitted.flat())) {
    // A thousand new images must leave room for the changes themselves.
    share(overview, [1], left / 2);
    // A new command or a new right is shown well before a thousand settings are shown at all.
    const vital = changes.flat().filter(({ piece }) => piece.rank === RANKS.vital);
    share([vital], [3, 10], left / 2);
    share(changes, [3]);
    share(overview, [1]);
    admitted.push(...overview, ...changes);
  }
  share(admitted, [5]);
  if (isShown([...urgent, ...overview, ...changes].flat())) {
    share(minor, [3]);
    admitted.push(...minor);
  }
  for (const most of STAGES) share(admitted, [most]);

  return {
    text: write(slots),
    missing: slots.filter(({ text }) => text === undefined).map(({ piece }) => piece),
    shortened: slots.filter(({ text, isWhole }) => text !== undefined && !isWhole).length,
  };
}

function compareTurns({ piece: a }: Slot, { piece: b }: Slot): number {
  return (a.turn ?? 0) - (b.turn ?? 0) || (a.rank ?? 0) - (b.rank ?? 0);
}

function emptySlot(piece: Piece): Slot {
  return { piece, text: undefined, size: 0, isWhole: false };
}

function isShown(slots: readonly Slot[]): boolean {
  return slots.every(({ text }) => text !== undefined);
}

/** Grows each slot to `most` while `room` lasts, and adds the frames that it uses to `opened`. Returns the bytes spent. */
function grow(slots: readonly Slot[], most: number, room: number, opened: Set<Frame>): number {
  let spent = 0;
  let misses = 0;
  let lacking = UNLIMITED;
  /** False if there is no room. */
  function growTo(slot: Slot, lines: number): boolean {
    const { text, isWhole } = slot.piece.write(lines);
    const size = bytes(text);
    if (size <= slot.size && !isWhole) return true;
    const added = slot.piece.frames.filter((frame) => !opened.has(frame));
    const cost = size - slot.size + added.reduce((sum, { open, close }) => sum + bytes(open + close), 0);
    if (spent + cost > room) return false;
    spent += cost;
    Object.assign(slot, { text, size, isWhole });
    for (const frame of added) opened.add(frame);
    return true;
  }
  for (const slot of slots) {
    const { rank = 0 } = slot.piece;
    const isNew = slot.text === undefined;
    if (slot.isWhole || (isNew && rank > lacking) || growTo(slot, most)) continue;
    // A piece with very long lines gets only its first, so that it holds up no other.
    const isLong = isNew && bytes(slot.piece.write(most).text) > LONG_PIECE;
    if (isNew && !(isLong && growTo(slot, 1))) lacking = Math.min(lacking, rank);
    // A smaller piece may still fit, but searching thousands of pieces is slow.
    if (++misses > MAX_MISSES) break;
  }
  return spent;
}

function write(slots: readonly Slot[]): string {
  const shown = slots.filter(({ text }) => text !== undefined);
  return shown
    .flatMap(({ piece: { frames }, text }, index) => {
      const notIn = (other?: Slot) => frames.filter((frame) => !other?.piece.frames.includes(frame));
      const opening = notIn(shown[index - 1]).map(({ open }) => open);
      const closing = notIn(shown[index + 1]).map(({ close }) => close);
      return [...opening, text, ...closing.reverse()];
    })
    .join("");
}
