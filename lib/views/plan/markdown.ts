import type { Assessment, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { counted, shortRevision, WORKING_TREE } from "../common/text.ts";
import { type Omissions, type Topic, writeFitted, writeWhole } from "./fit.ts";
import { overviewPieces } from "./markdown-overview.ts";
import { sectionPieces } from "./markdown-sections.ts";
import { bytes, code, linkTo, sentence } from "./markup.ts";
import { type Outline, planOutline, resourcesOutline } from "./outline.ts";
import { headlineOf, type Verdict } from "./summary.ts";

type MarkdownOptions = {
  /** In UTF-8 bytes. */
  readonly limit?: number;
  /** The URL of the whole plan. */
  readonly link?: string;
};

const UNLIMITED = Number.POSITIVE_INFINITY;
// The part of the limit that one list of applications may take.
const LIST_SHARE = 1 / 16;

/** The gravest first. */
const OMISSIONS: Record<Topic, (count: number) => string> = {
  failures: (count) => counted(count, "failure"),
  errors: (count) => counted(count, "error"),
  warnings: (count) => counted(count, "warning"),
  refusals: (count) => counted(count, "refused object"),
  destructive: (count) => counted(count, "destructive change"),
  applications: (count) => `${counted(count, "row")} of the table`,
  consequences: (count) => counted(count, "consequence"),
  infos: (count) => counted(count, "info finding"),
  changes: (count) => counted(count, "change"),
  shared: (count) => counted(count, "shared change"),
  waits: (count) => counted(count, "waiting object"),
  drift: (count) => `the drift of ${counted(count, "object")}`,
  notes: (count) => counted(count, "note"),
  untouched: () => "the line on untouched applications",
  waived: (count) => counted(count, "waived finding"),
};

export function planMarkdown(plan: Plan, options: MarkdownOptions = {}): string {
  return outlineMarkdown(planOutline(plan), options);
}

export function resourcesMarkdown(
  resources: readonly Resource[],
  options: MarkdownOptions = {},
  assessment?: Partial<Assessment>,
): string {
  return outlineMarkdown(resourcesOutline(resources, assessment), options);
}

function outlineMarkdown(outline: Outline, { limit = UNLIMITED, link }: MarkdownOptions): string {
  const opening = openingOf(outline.verdict);
  const pointer = link ? `${linkTo(link, "See the whole plan")}.` : "";
  const way = pointer || "The HTML page (`-o html`) has all of it.";
  const closing = (omissions: Omissions) => `**Left out to fit:** ${describeOmissions(omissions)}. ${way}`;
  const framed = (rest: string) => `${(opening + rest).trimEnd()}\n`;
  const overview = overviewPieces(outline);
  const piecesWith = (listRoom: number) => [...overview, ...sectionPieces(outline.sections, listRoom)];

  // One byte more, for the blank line that may be trimmed.
  const whole = writeWhole(piecesWith(UNLIMITED), limit - bytes(opening + pointer) + 1);
  if (whole !== undefined && bytes(framed(whole + pointer)) <= limit) return framed(whole + pointer);

  const pieces = piecesWith(limit * LIST_SHARE);
  const longestClosing = closing({ missing: pieces, shortened: Math.max(pieces.length, 2) });
  const body = writeFitted(pieces, limit - bytes(framed(longestClosing)));
  const headline = headlineOf(outline.verdict);
  const candidates = [
    framed(body.text + closing(body)),
    `${headline}\n\nThe rest is left out. ${way}\n`,
    `${headline}\n\nThe rest is left out.\n`,
    `${headline}\n`,
  ];
  return candidates.find((markdown) => bytes(markdown) <= limit) ?? headline.slice(0, Math.max(limit, 0));
}

function revisionOf(revision: string): string {
  return revision === WORKING_TREE ? revision : code(shortRevision(revision));
}

function openingOf({ summary, findings, destructive, massDeletion, revisions, basis }: Verdict): string {
  const range = revisions && [revisions.base, revisions.head].map(revisionOf).join(" to ");
  const paragraphs = [
    `### ${revisions ? "Plan: " : ""}${summary}`,
    massDeletion && `> **Mass deletion:** ${sentence(massDeletion)}`,
    [
      findings && `**Findings: ${findings}.**`,
      destructive > 0 && `**${counted(destructive, "destructive change")}.**`,
      range && `From ${range}.`,
      basis,
    ]
      .filter(Boolean)
      .join(" "),
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n\n`;
}

function describeOmissions({ missing, shortened }: Omissions): string {
  const parts = Object.entries(OMISSIONS).flatMap(([topic, describe]) => {
    const count = missing.reduce((sum, piece) => sum + (piece.topic === topic ? piece.count : 0), 0);
    return count > 0 ? describe(count) : [];
  });
  if (shortened > 0) parts.push(`some lines of ${counted(shortened, "item")} above`);
  return parts.join(", ") || "the names of some applications";
}
