import type { Plan } from "../../plan/model/plan.ts";
import { pageOf, positionAmong } from "../../service/queries/web/paging.ts";
import type { StoredPlan } from "../../service/state/records.ts";
import { clip } from "../plan/abbreviate.ts";
import type { Member } from "../plan/group.ts";
import type { Tone as LineTone } from "../plan/item.ts";
import type { Line } from "../plan/lines.ts";
import { describeMember } from "../plan/places.ts";
import { planSections, type Section } from "../plan/sections.ts";
import { planBasis, planSummary } from "../plan/summary.ts";
import { type Query, withQuery } from "./addresses.ts";
import { tabLink, trail } from "./application-frame.ts";
import type { View } from "./document.ts";
import { type Content, html } from "./html.ts";
import {
  amount,
  amountOf,
  applicationLink,
  applicationName,
  badge,
  commits,
  facts,
  link,
  notice,
  pager,
  quiet,
  repository,
  type Tone,
  table,
  time,
} from "./parts.ts";
import { MEMBERS_NAMED, type Piece, planPages } from "./plan-pages.ts";

/** A request for a plan's page. `query` leads to the first page. `block` asks for one block's applications. */
export type PlanRequest = { readonly query: Query; readonly page: number; readonly block?: number };

type Setting = { readonly title: string; readonly above?: Content; readonly about?: Record<string, Content> };

const TONES: Record<LineTone, Tone | undefined> = {
  add: "good",
  remove: "bad",
  change: undefined,
  warning: "warning",
  plain: undefined,
  quiet: "quiet",
};

const MAX_UNFOLDED_MEMBERS = 6;
const PAGE_MEMBERS = 500;
const NAME_WIDTH = 253;

/** For a signed link. Nothing in it leads to another page of the service. */
export function linkedPlanView(plan: StoredPlan, request: PlanRequest): View {
  const title = "push" in plan ? "Plan of a push" : `Plan for pull request ${plan.pullRequest}`;
  const about = { Repository: repository(plan.repository), "Link expires": time(plan.expiresAt) };
  return planView(plan, request, { title, about });
}

export function revisionPlanView(
  plan: Plan,
  request: PlanRequest,
  application: string,
  revision: number,
): View {
  return planView(plan, request, {
    title: `Plan of ${applicationName(application)}, revision ${revision}`,
    above: trail(applicationLink(application), tabLink("history", application)),
  });
}

function planView(plan: Plan, request: PlanRequest, { title, above, about }: Setting): View {
  const { destructive, failed } = plan.summary;
  const { query } = request;
  const sections = planSections(plan);
  const members = sections.flatMap(({ blocks }) => blocks)[request.block ?? -1]?.members;
  const formats = html`${link(withQuery({ ...query, format: "text" }), "Text")}, ${link(withQuery({ ...query, format: "json" }), "JSON")}`;
  return {
    title,
    content: html`${above}
      <div class="title"><h1>${title}</h1>${destructive > 0 && badge("bad", amountOf(destructive, "destructive change"))}</div>
      ${plan.massDeletion && notice("bad", "Mass deletion:", plan.massDeletion)}
      ${notice(failed > 0 ? "bad" : "info", `${planSummary(plan)}.`, planBasis(plan))}
      ${facts({ From: commits(plan.base.split(", ")), To: commits(plan.head.split(", ")), ...about, "Also as": formats })}
      ${members ? memberList(members, request) : changes(sections, request)}`,
  };
}

function changes(sections: readonly Section[], { query, page: wanted }: PlanRequest): Content {
  const pages = planPages(sections);
  const position = positionAmong(pages.length, wanted);
  const pieces = pages[position.page - 1] ?? [];
  const contents = sections.map((section) => {
    const page = 1 + pages.findIndex((each) => each.some((piece) => piece.section === section));
    const address = page === position.page ? "" : withQuery({ ...query, page });
    return link(`${address}#${section.topic}`, [
      titleOf(section),
      pages.length > 1 && quiet(` page ${amount(page)}`),
    ]);
  });
  return [
    sections.length > 1 && html`<nav class="contents" aria-label="Sections">${contents}</nav>`,
    pager(position, query),
    sections.map((section) => {
      const own = pieces.filter((piece) => piece.section === section);
      const isAlarming = section.topic === "failures" || (section.topic === "destructive" && !!section.title);
      return (
        own.length > 0 &&
        html`<section id="${section.topic}" class="${isAlarming && "alarm"}">
          <h2>${titleOf(section)}</h2>${own.map((piece) => blockOf(piece, query))}
        </section>`
      );
    }),
    position.page < position.pages && notice("info", "The plan goes on", "on the next page."),
    pager(position, query),
  ];
}

/** The outline leaves a lone block without a title. */
function titleOf({ title, topic }: Section): string {
  return title ?? (topic === "destructive" ? "Changes, the destructive ones first" : "Changes");
}

const nameOf = (member: Member) => describeMember(member, (text) => clip(text, NAME_WIDTH));

function blockOf(piece: Piece, query: Query): Content {
  const items = piece.items.map((lines) => html`<div class="entry">${lines.map(lineOf)}</div>`);
  return html`<div class="card block">${headingOf(piece, query)}${items}</div>`;
}

function lineOf({ level, tone, mark, text }: Line): Content {
  return html`<div class="line ${level} ${TONES[tone]}"><span>${mark}</span><span>${text}</span></div>`;
}

function headingOf({ block: { members }, index, isContinued }: Piece, query: Query): Content {
  const [first] = members;
  if (!first) return undefined;
  const title =
    members.length === 1 ? nameOf(first) : `The same in ${amountOf(members.length, "application")}`;
  const more = members.length - MEMBERS_NAMED;
  const names = [
    members.slice(0, MEMBERS_NAMED).map(nameOf).join(", "),
    more > 0 && html` and ${link(withQuery({ ...query, block: index }), `${amount(more)} more`)}`,
  ];
  const list =
    members.length > MAX_UNFOLDED_MEMBERS
      ? html`<details><summary>Their names</summary>${names}</details>`
      : members.length > 1 && html` ${quiet(names)}`;
  return html`<div class="members"><h3>${title}${isContinued && " (continued)"}</h3>${list}</div>`;
}

function memberList(members: readonly Member[], { query, page, block }: PlanRequest): Content {
  const rows = pageOf(members, page, PAGE_MEMBERS);
  return html`<h2>The ${amountOf(members.length, "application")} that share a change</h2>
    <p>${link(withQuery(query), "Back to the plan")}</p>
    ${table("Applications", rows.items, { Application: nameOf })}${pager(rows, { ...query, block })}`;
}
