import { someOf } from "../../base/printable.ts";
import type { Severity } from "../../plan/model/finding.ts";
import { counted } from "../common/text.ts";
import type { ApplicationRow } from "./applications.ts";
import { type ConsequenceGroup, describeConsequence, namedPlaces } from "./consequences.ts";
import { type FindingGroup, locateFinding } from "./findings.ts";
import type { Piece, Topic } from "./fit.ts";
import { cellCode, code, type Frame, fold, heading, htmlCode, sentence } from "./markup.ts";
import type { Outline } from "./outline.ts";
import { describeMember, describePlaces, type Quote } from "./places.ts";

// The findings, the consequences and the table of applications, in Markdown.

/** A longer list of names shows this many, and has all of them in a fold. */
const OPEN_NAMES = 8;
/** The consequences and rows past these are in a fold. */
const OPEN_CONSEQUENCES = 15;
const OPEN_ROWS = 10;

const TOPICS: Record<Severity, Topic> = { error: "errors", warning: "warnings", info: "infos" };
const LABELS: Record<Severity, string> = { error: "**Error**", warning: "**Warning**", info: "Info" };

export function overviewPieces({ findings, consequences, applications, untouched }: Outline): Piece[] {
  return [
    ...findingPieces(findings),
    ...consequencePieces(consequences),
    ...applicationPieces(applications, untouched),
  ];
}

/** Ends a list with the blank line that it needs. */
function list(): Frame {
  return { open: "", close: "\n" };
}

function findingPieces(groups: readonly FindingGroup[]): Piece[] {
  const title = heading(4, "Findings");
  const open = [title, list()];
  const quiet = [title, fold("Waived"), list()];
  return groups.map((group) => ({
    topic: group.waived ? "waived" : TOPICS[group.severity],
    count: group.places.length,
    frames: group.waived ? quiet : open,
    isMinor: !!group.waived,
    rank: Number(group.severity !== "error"),
    write: (most) => withNames(most, (names, quote) => findingEntry(group, names, quote)),
  }));
}

/** A list item's first line, the lines under it that hold names, and the other lines under it. */
type Entry = { readonly title: string; readonly named: readonly string[]; readonly rest: readonly string[] };

function findingEntry(group: FindingGroup, most: number, quote: Quote): Entry {
  const { severity, message, remedy, waived, files } = group;
  const { subject, where } = locateFinding(group, quote, most);
  const causes = files.map((file) => quote(file));
  return {
    title: `${waived ? severity : LABELS[severity]} ${code(group.code)}: ${subject} ${sentence(message)}`,
    named: [
      ...where.map((phrase) => `In ${phrase}`),
      ...(causes.length > 0 ? [`Caused by ${someOf(causes, most)}`] : []),
    ],
    rest: waived
      ? waived.reason
        ? [`Reason: ${sentence(waived.reason)}`]
        : []
      : [`Remedy: ${sentence(remedy)}`],
  };
}

/** A list item with a few names in the open, and up to `most` in a fold if there are more. */
function withNames(
  most: number,
  entryWith: (names: number, quote: Quote) => Entry,
): ReturnType<Piece["write"]> {
  const textOf = ({ title, named, rest }: Entry, more: readonly string[] = []) =>
    `- ${title}\n${[...named, ...rest, ...more].map((line) => `  - ${line}\n`).join("")}`;
  const short = entryWith(Math.min(most, OPEN_NAMES), code);
  const isWhole = (names: number) =>
    textOf(entryWith(names, code)) === textOf(entryWith(Number.POSITIVE_INFINITY, code));
  if (most <= OPEN_NAMES || isWhole(OPEN_NAMES)) return { text: textOf(short), isWhole: isWhole(most) };
  // The fold is one line of HTML, since a blank line would space out the whole list.
  const names = entryWith(most, htmlCode).named.join("<br>");
  return {
    text: textOf(short, [`<details><summary>More names</summary>${names}</details>`]),
    isWhole: isWhole(most),
  };
}

function consequencePieces(groups: readonly ConsequenceGroup[]): Piece[] {
  const title = heading(4, "Consequences");
  const open = [title, list()];
  // Each type keeps a part of the open list, so that many images do not hide the pods that will not restart.
  const seen = new Map<string, number>();
  const ranked = groups.map((group) => {
    const rank = seen.get(group.effect.type) ?? 0;
    seen.set(group.effect.type, rank + 1);
    return { group, isMinor: rank >= OPEN_CONSEQUENCES };
  });
  const more = ranked.filter(({ isMinor }) => isMinor);
  const folded = [title, fold(counted(more.length, "more consequence")), list()];
  return [...ranked.filter(({ isMinor }) => !isMinor), ...more].map(({ group, isMinor }) => ({
    topic: "consequences",
    count: 1,
    frames: isMinor ? folded : open,
    isMinor,
    write: (most) => withNames(most, (names, quote) => consequenceEntry(group, names, quote)),
  }));
}

function consequenceEntry(group: ConsequenceGroup, most: number, quote: Quote): Entry {
  const phrase = describeConsequence(group, code);
  const title = phrase.charAt(0).toUpperCase() + phrase.slice(1);
  const named = describePlaces(namedPlaces(group), quote, most);
  return named.length === 1 && group.places.length <= OPEN_NAMES
    ? { title: `${title}: ${named[0]}`, named: [], rest: [] }
    : { title, named, rest: [] };
}

function applicationPieces(rows: readonly ApplicationRow[], untouched: string | undefined): Piece[] {
  const title = heading(4, "Applications");
  const hasFindings = rows.some(({ findings }) => findings);
  const columns = ["Application", "Cluster", "Changes", ...(hasFindings ? ["Findings"] : [])];
  const table = () => ({ open: tableRow(columns) + tableRow(columns.map(() => "---")), close: "\n" });
  const open = [title, table()];
  const folded = [title, fold(counted(rows.length - OPEN_ROWS, "more application")), table()];
  const pieces = rows.map((row, index): Piece => {
    const isMinor = index >= OPEN_ROWS;
    const write = () => ({ text: tableRow(cellsOf(row).slice(0, columns.length)), isWhole: true });
    return { topic: "applications", count: 1, frames: isMinor ? folded : open, isMinor, write };
  });
  if (!untouched) return pieces;
  const write = () => ({ text: `${sentence(untouched)}\n\n`, isWhole: true });
  return [...pieces, { topic: "untouched", count: 1, frames: rows.length > 0 ? [title] : [], write }];
}

function cellsOf({ application, changes, findings = "", isAlarming }: ApplicationRow): string[] {
  const { cluster } = application;
  const name = describeMember({ application: { ...application, cluster: undefined } }, cellCode);
  return [name, cluster ? cellCode(cluster) : "", isAlarming ? `**${changes}**` : changes, findings];
}

function tableRow(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |\n`;
}
