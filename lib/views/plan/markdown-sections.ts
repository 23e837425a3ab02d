import { compact } from "./compact.ts";
import type { Piece, Topic } from "./fit.ts";
import type { Block, BlockItem } from "./group.ts";
import { rankOf, turnsOf, withImportantFirst } from "./importance.ts";
import { ALL_VALUE_LINES, abridged, type Line, linesOf } from "./lines.ts";
import { bytes, code, type Frame, fence, fencedLine, fold, heading, htmlCode } from "./markup.ts";
import { describeMember } from "./places.ts";
import { isGrave, type Section } from "./sections.ts";
import { SPANNING_TITLE } from "./shared.ts";

// The details in Markdown. What is grave is in the open, each block of changes has a fold, and so has each other section.

const MAX_UNFOLDED_MEMBERS = 6;
/** The folds of the blocks past these are in one more fold. */
const LISTED_BLOCKS = 10;

/** `listRoom` limits the bytes of each list of applications. */
export function sectionPieces(sections: readonly Section[], listRoom: number): Piece[] {
  return sections.flatMap((section) => {
    const foldsBlocks = section.topic === "changes";
    const outer = foldsBlocks || isGrave(section) ? heading(4, section.title) : fold(section.title);
    const unlisted = foldsBlocks ? section.blocks.length - LISTED_BLOCKS : 0;
    const more = unlisted > 1 ? [fold("More changes")] : [];
    const turns = turnsOf(section.blocks.map(({ items }) => items));
    return section.blocks.flatMap((block, index) => {
      const title = titleOf(block, foldsBlocks ? htmlCode : code);
      const inner = foldsBlocks ? [fold(title ?? "Details")] : title ? [heading(5, title)] : [];
      const frames = [
        outer,
        ...(index < LISTED_BLOCKS ? [] : more),
        ...inner,
        ...memberList(block, listRoom),
        fence(),
      ];
      return block.items.map((item) => ({
        topic: topicOf(section, item),
        count: Math.max(block.members.length, 1) * (item.objects ?? 1),
        frames,
        rank: rankOf(item),
        turn: turns.get(item),
        write: writerOf(item),
      }));
    });
  });
}

function topicOf({ topic }: Section, item: BlockItem): Topic {
  return topic === "changes" && item.objects ? "shared" : topic;
}

function titleOf({ members, spansApplications }: Block, quote: typeof code): string | undefined {
  if (spansApplications) return SPANNING_TITLE;
  const [first] = members;
  return members.length > 1
    ? `The same in ${members.length} applications`
    : first && describeMember(first, quote);
}

function memberList({ members }: Block, room: number): Frame[] {
  if (members.length <= 1) return [];
  const labels: string[] = [];
  let left = room;
  for (const member of members) {
    const label = describeMember(member, code);
    left -= bytes(label) + 2;
    if (left < 0 && labels.length > 0) break;
    labels.push(label);
  }
  const rest = members.length - labels.length;
  const list = `In ${labels.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}.\n\n`;
  const { open, close } = fold("Applications");
  return [{ open: labels.length > MAX_UNFOLDED_MEMBERS ? open + list + close : list, close: "" }];
}

function writerOf(item: BlockItem): Piece["write"] {
  let whole: readonly Line[] | undefined;
  let short: readonly Line[] | undefined;
  const textOf = (lines: readonly Line[]) => lines.map(fencedLine).join("");
  return (most) => {
    whole ??= linesOf(compact(item), ALL_VALUE_LINES);
    // Saying that one line is left out takes a line too.
    if (whole.length <= most + 1) return { text: textOf(whole), isWhole: true };
    short ??= linesOf(compact(withImportantFirst(item)));
    return { text: textOf(abridged(short, most)), isWhole: false };
  };
}
