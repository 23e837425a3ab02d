import type { Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { counted, shortRevision } from "../common/text.ts";
import { fitSections, type Omissions, wholeSections } from "./fit.ts";
import type { Block } from "./group.ts";
import { bytes, code, linkTo } from "./markup.ts";
import { describeMember } from "./places.ts";
import { planSections, resourceSections } from "./sections.ts";
import { planBasis, planHeadline, planSummary, resourcesSummary } from "./summary.ts";

type MarkdownOptions = {
  /** In UTF-8 bytes. */
  readonly limit?: number;
  /** The URL of the whole plan. */
  readonly link?: string;
};

const UNLIMITED = Number.POSITIVE_INFINITY;
const MAX_UNFOLDED_MEMBERS = 6;
// The part of the limit that one list of applications may take.
const LIST_SHARE = 1 / 16;

const MANY = 9_999_999;
const MOST_OMISSIONS: Omissions = {
  missing: {
    failures: MANY,
    refusals: MANY,
    destructive: MANY,
    changes: MANY,
    waits: MANY,
    drift: MANY,
    notes: MANY,
  },
  shortened: MANY,
};

export function planMarkdown(plan: Plan, { limit = UNLIMITED, link }: MarkdownOptions = {}): string {
  const opening = openingOf(plan);
  const pointer = link ? `${linkTo(link, "See the whole plan")}.\n` : "";
  const closing = (omissions: Omissions) =>
    `**Left out to fit:** ${describeOmissions(omissions)}. ${pointer || "`driftgate plan` prints all of it."}`;
  const sections = planSections(plan);
  const framed = (rest: string) => `${(opening + rest).trimEnd()}\n`;

  // One byte more, for the blank line that may be trimmed.
  const whole = wholeSections(sections, headingOf, limit - bytes(opening + pointer) + 1);
  if (whole !== undefined && bytes(framed(whole + pointer)) <= limit) return framed(whole + pointer);

  const room = limit - bytes(framed(closing(MOST_OMISSIONS)));
  const body = fitSections(sections, (block) => headingOf(block, limit * LIST_SHARE), room);
  const headline = planHeadline(plan);
  const candidates = [
    framed(body.text + closing(body)),
    `${`${headline}\n\nThe rest is left out. ${pointer}`.trimEnd()}\n`,
    `${headline}\n`,
  ];
  return candidates.find((markdown) => bytes(markdown) <= limit) ?? headline.slice(0, Math.max(limit, 0));
}

export function resourcesMarkdown(resources: readonly Resource[]): string {
  const text = wholeSections(resourceSections(resources), () => "", UNLIMITED);
  return `${`### ${resourcesSummary(resources)}\n\n${text}`.trimEnd()}\n`;
}

function openingOf(plan: Plan): string {
  const [base, head] = [plan.base, plan.head].map((revision) => code(shortRevision(revision)));
  const { destructive } = plan.summary;
  const paragraphs = [
    `### Plan: ${planSummary(plan)}`,
    plan.massDeletion && `> **Mass deletion:** ${code(plan.massDeletion, 400)}`,
    [
      destructive > 0 && `**${counted(destructive, "destructive change")}.**`,
      `From ${base} to ${head}.`,
      planBasis(plan),
    ]
      .filter(Boolean)
      .join(" "),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n\n`;
}

function headingOf({ members }: Block, room = UNLIMITED): string {
  const [first] = members;
  if (!first) return "";
  if (members.length === 1) return `##### ${describeMember(first, code)}\n\n`;
  const labels: string[] = [];
  let left = room;
  for (const member of members) {
    const label = describeMember(member, code);
    left -= bytes(label) + 2;
    if (left < 0 && labels.length > 0) break;
    labels.push(label);
  }
  const rest = members.length - labels.length;
  const list = `In ${labels.join(", ")}${rest > 0 ? ` and ${rest} more` : ""}.`;
  const folded = `<details><summary>Applications</summary>\n\n${list}\n\n</details>`;
  return `##### The same in ${members.length} applications\n\n${labels.length > MAX_UNFOLDED_MEMBERS ? folded : list}\n\n`;
}

function describeOmissions({ missing, shortened }: Omissions): string {
  const parts = [
    missing.failures > 0 && counted(missing.failures, "failure"),
    missing.destructive > 0 && counted(missing.destructive, "destructive change"),
    missing.changes > 0 && counted(missing.changes, "change"),
    missing.waits > 0 && counted(missing.waits, "waiting object"),
    missing.drift > 0 && `the drift of ${counted(missing.drift, "object")}`,
    missing.notes > 0 && counted(missing.notes, "note"),
    shortened > 0 && `some lines of ${counted(shortened, "item")} above`,
  ].filter(Boolean);
  return parts.join(", ") || "the names of some applications";
}
