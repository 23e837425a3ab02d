import type { Block } from "../plan/group.ts";
import { type Line, linesOf } from "../plan/lines.ts";
import type { Section } from "../plan/sections.ts";

// Cuts a plan's outline into pages. Every line is on exactly one page, in the same order as in the text view.

/** As much of a block as is on one page. `index` counts all blocks. */
export type Piece = {
  readonly section: Section;
  readonly block: Block;
  readonly index: number;
  readonly isContinued: boolean;
  readonly items: Line[][];
};

// A character is at most 5 bytes once escaped, and Lambda returns 6 MB.
const PAGE_CHARACTERS = 400_000;
// The estimated markup for each line. It also limits a page to about 2,000 lines.
const LINE_CHARACTERS = 150;
const BLOCK_CHARACTERS = 300;

/** How many of a block's applications are named beside it. The rest are on a page of their own. */
export const MEMBERS_NAMED = 30;

export function planPages(sections: readonly Section[]): Piece[][] {
  let page: Piece[] = [];
  const pages = [page];
  let room = PAGE_CHARACTERS;
  const blocks = sections.flatMap((section) => section.blocks.map((block) => ({ section, block })));

  for (const [index, { section, block }] of blocks.entries()) {
    let piece: Piece | undefined;
    for (const item of block.items) {
      const lines = linesOf(item);
      // Only an item that is longer than half a page is ever split.
      const size = lines.reduce((sum, line) => sum + sizeOf(line), piece ? 0 : headingSize(block));
      if (size > room && size < PAGE_CHARACTERS / 2) room = 0;
      let shown: Line[] | undefined;
      for (const line of lines) {
        const isTurning = room <= 0;
        if (isTurning) {
          page = [];
          room = PAGE_CHARACTERS;
          pages.push(page);
        }
        if (!piece || isTurning) {
          piece = { section, block, index, isContinued: !!piece, items: [] };
          page.push(piece);
          room -= headingSize(block);
        }
        if (!shown || isTurning) {
          shown = shown ? lines.slice(0, 1).map(continued) : [];
          piece.items.push(shown);
        }
        shown.push(line);
        room -= sizeOf(line);
      }
    }
  }
  return pages;
}

const sizeOf = ({ text }: Line) => text.length + LINE_CHARACTERS;

const continued = (title: Line): Line => ({ ...title, text: `${title.text} (continued)` });

function headingSize({ members }: Block): number {
  return members
    .slice(0, MEMBERS_NAMED)
    .reduce(
      (sum, { application: { name, namespace, cluster = "" } }) =>
        sum + name.length + namespace.length + cluster.length,
      BLOCK_CHARACTERS,
    );
}
