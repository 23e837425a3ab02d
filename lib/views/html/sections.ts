import { remember } from "../../base/concurrency.ts";
import type { ApplicationPlan } from "../../plan/model/plan.ts";
import { clip } from "../plan/abbreviate.ts";
import type { Block, BlockItem, Member } from "../plan/group.ts";
import { linesOf } from "../plan/lines.ts";
import { describeMember } from "../plan/places.ts";
import { isGrave, type Section } from "../plan/sections.ts";
import { SPANNING_TITLE } from "../plan/shared.ts";
import { amountOf } from "./elements.ts";
import { html } from "./html.ts";
import { detailsPieces, lineOf } from "./lines.ts";
import { type Chapter, chapter, folded, leaf, longList, MARKUP_SIZE, type Piece } from "./pieces.ts";

// A plan's details: sections of blocks, and blocks of items.

/** A section of the outline, or the one that has the CRDs in full. */
export type PageSection = Section | (Omit<Section, "topic"> & { readonly topic: "crds" });

/** A block or an item that has some of an application's details. `applications` counts all that have them. */
export type Target = {
  readonly id: string;
  readonly topic: PageSection["topic"];
  readonly applications: number;
};

const NAME_WIDTH = 253;
const SHOWN_MEMBERS = 30;
// With more blocks than this, the browser lays out only those in view.
const MANY_BLOCKS = 100;

const idIn = (parent: string, index: number) => `${parent}-${index + 1}`;

export function targetsOf(sections: readonly PageSection[]): Map<ApplicationPlan, Target[]> {
  const targets = new Map<ApplicationPlan, Target[]>();
  for (const { topic, blocks } of sections) {
    const add = (id: string, applications: readonly ApplicationPlan[] = []) => {
      const target = { id, topic, applications: applications.length };
      for (const application of applications) remember(targets, application, () => []).push(target);
    };
    for (const [index, { members, items }] of blocks.entries()) {
      const id = idIn(topic, index);
      add(
        id,
        members.map(({ application }) => application),
      );
      for (const [at, { applications }] of items.entries()) add(idIn(id, at), applications);
    }
  }
  return targets;
}

export function sectionChapter(section: PageSection): Chapter {
  const { topic, title, blocks } = section;
  const styles = [
    section.topic !== "crds" && isGrave(section) && "alarm",
    blocks.length > MANY_BLOCKS && "long",
  ];
  return chapter(
    topic,
    title,
    blockPieces(blocks, topic, topic === "crds"),
    styles.filter(Boolean).join(" "),
  );
}

export const nameOf = (member: Member) => describeMember(member, (text) => clip(text, NAME_WIDTH));

/** With `foldsDetails`, only each item's first line is in view. */
export function blockPieces(blocks: readonly Block[], parentId: string, foldsDetails = false): Piece[] {
  return blocks.map((block, index) => {
    const { members, items } = block;
    const id = idIn(parentId, index);
    const title = titleOf(block);
    return {
      id,
      size: 2 * MARKUP_SIZE + (title?.length ?? 0),
      children: [
        ...(members.length > 1 ? nameList(`${id}-applications`, members.map(nameOf)) : []),
        ...items.map((item, at) => itemPiece(item, idIn(id, at), foldsDetails)),
      ],
      render: (content, { isContinued }) =>
        title
          ? html`<details class="card block" id="${id}" open><summary><h3>${title}${isContinued && " (continued)"}</h3></summary>${content}</details>`
          : html`<div class="card block" id="${id}">${content}</div>`,
    };
  });
}

function titleOf({ members, spansApplications }: Block): string | undefined {
  if (spansApplications) return SPANNING_TITLE;
  const [first] = members;
  return members.length > 1
    ? `The same in ${amountOf(members.length, "application")}`
    : first && nameOf(first);
}

function nameList(id: string, names: readonly string[]): Piece[] {
  return longList(
    names.map((name) => leaf(name.length, () => html`<li>${name}</li> `)),
    { id, shown: SHOWN_MEMBERS, wrap: (items) => html`<ul class="names">${items}</ul>` },
  );
}

function itemPiece(item: BlockItem, id: string, foldsDetails: boolean): Piece {
  const [title] = linesOf({ ...item, details: [] });
  const details = detailsPieces(item.details);
  // Links lead to an item only if its block has no members.
  const anchor = item.applications && id;
  return {
    id: anchor,
    size: MARKUP_SIZE + (title?.text.length ?? 0),
    children: foldsDetails ? [folded(amountOf(item.details.length, "change"), details)] : details,
    render(content, { isContinued }) {
      // What several objects share has a title like that of one object.
      const level = item.object || item.objects ? "object" : "remark";
      const heading = title && lineOf({ ...title, level }, [title.text, isContinued && " (continued)"]);
      return html`<div class="entry"${anchor && html` id="${anchor}"`}>${heading}${content}</div>`;
    },
  };
}
