import type { Piece } from "../html/pieces.ts";

// Cuts a plan's pieces into pages. Every line is on exactly one page, in the same order as in the file of `-o html`.

/** As much of a piece as is on one page. An overflow has no children here: it is a link to its own pages. */
export type Cut = { readonly piece: Piece; readonly isContinued: boolean; readonly children: Cut[] };

export type Pages = {
  readonly pages: readonly (readonly Cut[])[];
  /** The page on which the piece with this id begins, counted from 1. */
  pageOf(id: string): number;
};

// Escaped and marked, a character takes at most about 11 bytes, and Lambda returns 6 MB.
// With the markup of each line, this also limits a page to about 2,000 lines.
const PAGE_CHARACTERS = 400_000;

const childrenOf = ({ overflow, children = [] }: Piece) => (overflow ? [] : children);

function sizeOf(piece: Piece): number {
  return childrenOf(piece).reduce((sum, child) => sum + sizeOf(child), piece.size);
}

export function paginate(pieces: readonly Piece[]): Pages {
  let page: Cut[] = [];
  let room = PAGE_CHARACTERS;
  const pages = [page];
  const starts = new Map<string, number>();

  /** `siblings` gives the list that the piece joins on the current page. It puts the piece's parents there if need be. */
  function place(piece: Piece, siblings: () => Cut[]): void {
    const children = childrenOf(piece);
    const size = sizeOf(piece);
    // Only a piece that is longer than half a page is ever split.
    const isWhole = children.length === 0 || size < PAGE_CHARACTERS / 2;
    if (isWhole && size > room && page.length > 0) {
      page = [];
      room = PAGE_CHARACTERS;
      pages.push(page);
    }
    room -= piece.size;
    let latest: { readonly cut: Cut; readonly page: Cut[] } | undefined;
    function own(): Cut[] {
      if (latest?.page !== page) {
        if (piece.id && !latest) starts.set(piece.id, pages.length);
        latest = { cut: { piece, isContinued: !!latest, children: [] }, page };
        siblings().push(latest.cut);
      }
      return latest.cut.children;
    }
    if (children.length === 0) own();
    for (const child of children) place(child, own);
  }

  for (const piece of pieces) place(piece, () => page);
  return { pages, pageOf: (id) => starts.get(id) ?? 1 };
}
