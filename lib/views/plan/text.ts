import type { Severity } from "../../plan/model/finding.ts";
import type { Assessment, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { shortRevision, wrapList } from "../common/text.ts";
import { visible } from "./abbreviate.ts";
import { compact } from "./compact.ts";
import { type ConsequenceGroup, describeConsequence, namedPlaces } from "./consequences.ts";
import { type FindingGroup, locateFinding } from "./findings.ts";
import type { Block } from "./group.ts";
import type { Tone } from "./item.ts";
import { type Line, linesOf } from "./lines.ts";
import { type Outline, planOutline, resourcesOutline } from "./outline.ts";
import { describeMember, describePlaces } from "./places.ts";
import { isGrave, type Section } from "./sections.ts";
import { SPANNING_TITLE } from "./shared.ts";

type TextOptions = { readonly colour: boolean };

type Style = Tone | "bold" | "alarm";
type Paint = (style: Style, text: string) => string;
type Paragraph = readonly (string | undefined)[];

const CODES: Record<Style, string> = {
  add: "32",
  remove: "31",
  change: "33",
  warning: "35",
  plain: "",
  quiet: "2",
  bold: "1",
  alarm: "1;31",
};

const SEVERITY_STYLES: Record<Severity, Style> = { error: "alarm", warning: "warning", info: "plain" };
const INDENT = " ".repeat(6);

function painter({ colour }: TextOptions): Paint {
  return (style, text) => (colour && CODES[style] ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text);
}

/** Ends with a line break. */
export function planText(plan: Plan, options: TextOptions): string {
  return outlineText(planOutline(plan), options);
}

export function resourcesText(
  resources: readonly Resource[],
  options: TextOptions,
  assessment?: Partial<Assessment>,
): string {
  return outlineText(resourcesOutline(resources, assessment), options);
}

export function outlineText(outline: Outline, options: TextOptions): string {
  const { verdict, findings, consequences, untouched, sections } = outline;
  const paint = painter(options);
  const { revisions, massDeletion } = verdict;
  const range = revisions && [revisions.base, revisions.head].map(shortRevision).map(visible).join(" to ");
  const alarm = massDeletion && paint("alarm", `Mass deletion: ${visible(massDeletion)}`);
  const titled = (title: string, lines: readonly string[]) =>
    lines.length > 0 ? [paint("bold", `== ${title} ==`), ...lines] : [];
  const isAlone = findings.length + consequences.length === 0 && sections.length === 1;
  const paragraphs: Paragraph[] = [
    [range && paint("bold", `Plan from ${range}`), alarm],
    titled(
      "Findings",
      findings.flatMap((group) => findingLines(group, paint)),
    ),
    titled(
      "Consequences",
      consequences.flatMap((group) => consequenceLines(group, paint)),
    ),
    ...sections.flatMap((section) => sectionParagraphs(section, isAlone, paint)),
    // Repeat what matters most, since a long plan scrolls its first lines off the screen.
    [
      untouched && visible(untouched),
      verdict.basis,
      alarm,
      verdict.findings && paint("bold", `Findings: ${verdict.findings}`),
      paint(verdict.isIncomplete ? "alarm" : "bold", `Summary: ${verdict.summary}`),
    ],
  ];
  const texts = paragraphs.map((lines) => lines.filter(Boolean).join("\n"));
  return `${texts.filter(Boolean).join("\n\n")}\n`;
}

function findingLines(group: FindingGroup, paint: Paint): string[] {
  const { severity, code, message, remedy, waived, files } = group;
  const { subject, where } = locateFinding(group, visible);
  const title = `${severity} ${code}: ${subject} ${visible(message)}`;
  const places = where.map((phrase) => `in ${phrase}`);
  if (waived) {
    const reason = waived.reason ? ` (${visible(waived.reason)})` : "";
    return [`    waived ${title}${reason}`, ...below(places)].map((line) => paint("quiet", line));
  }
  return [
    paint(SEVERITY_STYLES[severity], `  ${severity === "info" ? " " : "!"} ${title}`),
    ...below([...places, ...(files.length > 0 ? [`caused by ${files.map(visible).join(", ")}`] : [])]),
    `${INDENT}remedy: ${visible(remedy)}`,
  ];
}

function consequenceLines(group: ConsequenceGroup, paint: Paint): string[] {
  const isStale = group.effect.type === "no-restart";
  const title = `  ${isStale ? "!" : " "} ${describeConsequence(group, visible)}`;
  const places = describePlaces(namedPlaces(group), visible);
  const lines =
    places.length > 1 ? [`${title}:`, ...below(places)] : wrapList([title, ...places].join(": "), INDENT);
  return lines.map((line) => paint(isStale ? "warning" : "plain", line));
}

function below(lists: readonly string[]): string[] {
  return lists.flatMap((list) => wrapList(list)).map((line) => INDENT + line);
}

/** A lone block of changes needs no title. */
function sectionParagraphs(section: Section, isAlone: boolean, paint: Paint): Paragraph[] {
  const { topic, title, blocks } = section;
  const isPlain = isAlone && blocks.length === 1 && (topic === "changes" || topic === "destructive");
  return blocks.map((block, index) => [
    ...(index === 0 && !isPlain ? [paint(isGrave(section) ? "alarm" : "bold", `== ${title} ==`)] : []),
    ...headingOf(block).map((line) => paint("bold", line)),
    ...block.items
      .map(compact)
      .flatMap((item) => linesOf(item))
      .map((line) => paint(line.tone, layOut(line))),
  ]);
}

function headingOf({ members, spansApplications }: Block): string[] {
  if (spansApplications) return [SPANNING_TITLE];
  const labels = members.map((member) => describeMember(member, visible));
  return labels.length <= 1
    ? labels
    : wrapList(`The same in ${labels.length} applications: ${labels.join(", ")}`);
}

function layOut({ level, mark, text }: Line): string {
  return `${mark.padStart(level === "detail" ? 5 : 3)} ${text}`.trimEnd();
}
