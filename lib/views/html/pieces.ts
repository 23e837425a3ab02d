import { amount } from "./elements.ts";
import { type Content, html } from "./html.ts";

// A plan's HTML is a tree of pieces. A file has the whole tree, and the service cuts it into pages.

export type Piece = {
  /** The id of its element, if links lead there. */
  readonly id?: string;
  /** About how many characters it takes, without its children. */
  readonly size: number;
  readonly children?: readonly Piece[];
  /** Set on the rest of a long list: the words that lead to it. A file folds it, and the service gives it its own pages. */
  readonly overflow?: string;
  /** Called only if it is on the page, with those of its children that are. */
  render(children: Content, setting: Setting): Content;
};

export type Setting = {
  /** The piece began on an earlier page. */
  readonly isContinued: boolean;
  addressOf(id: string): string;
};

/** The estimated markup of one piece. */
export const MARKUP_SIZE = 150;

export function leaf(textLength: number, render: (setting: Setting) => Content): Piece {
  return { size: MARKUP_SIZE + textLength, render: (_, setting) => render(setting) };
}

/** A part of the page with a heading, which the table of contents lists. */
export type Chapter = Piece & { readonly id: string; readonly title: string };

export function chapter(id: string, title: string, children: readonly Piece[], style?: string): Chapter {
  return {
    id,
    title,
    size: MARKUP_SIZE,
    children,
    render: (content) => html`<section id="${id}" class="${style}"><h2>${title}</h2>${content}</section>`,
  };
}

type List = {
  readonly id: string;
  /** How many items stay in view. */
  readonly shown: number;
  wrap(items: Content): Content;
};

/** The first items, and the others as an overflow. */
export function longList(items: readonly Piece[], { id, shown, wrap }: List): Piece[] {
  const part = (children: readonly Piece[]) => ({ size: MARKUP_SIZE, children, render: wrap });
  // A few more items take no more room than the words that lead to them.
  if (items.length <= shown * 1.2) return items.length > 0 ? [part(items)] : [];
  const rest = items.slice(shown);
  return [part(items.slice(0, shown)), { ...part(rest), id, overflow: `${amount(rest.length)} more` }];
}

/** Closed until the reader opens it. Unlike an overflow, it is on the same page as what surrounds it. */
export function folded(words: string, children: readonly Piece[]): Piece {
  return {
    size: MARKUP_SIZE,
    children,
    render: (content, { isContinued }) =>
      // A page that starts inside a fold would otherwise look empty.
      isContinued ? content : fold(words, content),
  };
}

export function fold(words: Content, content: Content): Content {
  return html`<details class="fold"><summary>${words}</summary>${content}</details>`;
}

/** The pieces and all below them, each before its children. */
export function* everyPiece(pieces: readonly Piece[]): Generator<Piece> {
  for (const piece of pieces) {
    yield piece;
    if (piece.children) yield* everyPiece(piece.children);
  }
}
