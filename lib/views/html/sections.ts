import { remember } from "../../base/concurrency.ts";
import type { ApplicationPlan } from "../../plan/model/plan.ts";
import { clip } from "../plan/abbreviate.ts";
import type { Block, Member } from "../plan/group.ts";
import type { PlanItem } from "../plan/item.ts";
import { linesOf } from "../plan/lines.ts";
import { describeMember } from "../plan/places.ts";
import { isGrave, type Section } from "../plan/sections.ts";
import { SPANNING_TITLE } from "../plan/shared.ts";
import { amountOf } from "./elements.ts";
import { html } from "./html.ts";
import { detailPieces, lineOf } from "./lines.ts";
import { leaf, longList, MARKUP_SIZE, type Piece } from "./pieces.ts";

/** A part of the page with a heading, which the table of contents lists. */
export type Chapter = Piece & { readonly id: string; readonly title: string };

/** A block that has some of an application's details. */
export type Target = { readonly id: string; readonly section: Section; readonly block: Block };

const NAME_WIDTH = 253;
const SHOWN_MEMBERS = 30;
// With more blocks than this, the browser lays out only those in view.
const MANY_BLOCKS = 100;

export function chapter(id: string, title: string, children: readonly Piece[], style?: string): Chapter {
  return {
    id,
    title,
    size: MARKUP_SIZE,
    children,
    render: (content) => html`<section id="${id}" class="${style}"><h2>${title}</h2>${content}</section>`,
  };
}

const blockId = ({ topic }: Section, index: number) => `${topic}-${index + 1}`;

export function targetsOf(sections: readonly Section[]): Map<ApplicationPlan, Target[]> {
  const targets = new Map<ApplicationPlan, Target[]>();
  for (const section of sections)
    for (const [index, block] of section.blocks.entries()) {
      const target = { id: blockId(section, index), section, block };
      for (const { application } of block.members) remember(targets, application, () => []).push(target);
    }
  return targets;
}

export function sectionChapter(section: Section): Chapter {
  const { topic, title, blocks } = section;
  return chapter(
    topic,
    title,
    blocks.map((block, index) => blockPiece(block, blockId(section, index))),
    [isGrave(section) && "alarm", blocks.length > MANY_BLOCKS && "long"].filter(Boolean).join(" "),
  );
}

export const nameOf = (member: Member) => describeMember(member, (text) => clip(text, NAME_WIDTH));

function blockPiece({ members, items, spansApplications }: Block, id: string): Piece {
  const [first] = members;
  const isShared = members.length > 1;
  const names = isShared ? `The same in ${amountOf(members.length, "application")}` : first && nameOf(first);
  const title = spansApplications ? SPANNING_TITLE : names;
  return {
    id,
    size: 2 * MARKUP_SIZE + (title?.length ?? 0),
    children: [
      ...(isShared ? nameList(`${id}-applications`, members.map(nameOf)) : []),
      ...items.map(itemPiece),
    ],
    render: (content, { isContinued }) =>
      title
        ? html`<details class="card block" id="${id}" open><summary><h3>${title}${isContinued && " (continued)"}</h3></summary>${content}</details>`
        : html`<div class="card block" id="${id}">${content}</div>`,
  };
}

function nameList(id: string, names: readonly string[]): Piece[] {
  return longList(
    names.map((name) => leaf(name.length, () => html`<li>${name}</li> `)),
    { id, shown: SHOWN_MEMBERS, wrap: (items) => html`<ul class="names">${items}</ul>` },
  );
}

function itemPiece(item: PlanItem): Piece {
  const [title] = linesOf({ ...item, details: [] });
  return {
    size: MARKUP_SIZE + (title?.text.length ?? 0),
    children: item.details.flatMap(detailPieces),
    render: (content, { isContinued }) =>
      html`<div class="entry">${title && lineOf(title, [title.text, isContinued && " (continued)"])}${content}</div>`,
  };
}
