import type { Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";
import { shortRevision } from "../common/text.ts";
import { visible } from "./abbreviate.ts";
import type { Block } from "./group.ts";
import type { Tone } from "./item.ts";
import { type Line, linesOf } from "./lines.ts";
import { describeMember } from "./places.ts";
import { planSections, resourceSections, type Section } from "./sections.ts";
import { planBasis, planSummary, resourcesSummary } from "./summary.ts";

type TextOptions = { readonly colour: boolean };

type Style = Tone | "bold" | "alarm";
type Paint = (style: Style, text: string) => string;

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

const LIST_WIDTH = 100;

function painter({ colour }: TextOptions): Paint {
  return (style, text) => (colour && CODES[style] ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text);
}

/** Ends with a line break. */
export function planText(plan: Plan, options: TextOptions): string {
  const paint = painter(options);
  const [base, head] = [plan.base, plan.head].map((revision) => visible(shortRevision(revision)));
  const alarm = plan.massDeletion && paint("alarm", `Mass deletion: ${visible(plan.massDeletion)}`);
  const summary = paint(plan.summary.failed > 0 ? "alarm" : "bold", `Summary: ${planSummary(plan)}`);
  return joinParagraphs([
    [paint("bold", `Plan from ${base} to ${head}`), alarm],
    ...planSections(plan).flatMap((section) => sectionParagraphs(section, paint)),
    // Repeat the alarm, since a long plan scrolls the first line off the screen.
    [planBasis(plan), alarm, summary],
  ]);
}

export function resourcesText(resources: readonly Resource[], options: TextOptions): string {
  const paint = painter(options);
  return joinParagraphs([
    ...resourceSections(resources).flatMap((section) => sectionParagraphs(section, paint)),
    [paint("bold", `Summary: ${resourcesSummary(resources)}`)],
  ]);
}

function joinParagraphs(paragraphs: readonly (readonly (string | undefined)[])[]): string {
  return `${paragraphs.map((lines) => lines.filter(Boolean).join("\n")).join("\n\n")}\n`;
}

function sectionParagraphs({ topic, title, blocks }: Section, paint: Paint): string[][] {
  const style = topic === "failures" || topic === "destructive" ? "alarm" : "bold";
  return blocks.map((block, index) => [
    ...(title && index === 0 ? [paint(style, `== ${title} ==`)] : []),
    ...headingOf(block, paint),
    ...block.items.flatMap(linesOf).map((line) => paint(line.tone, layOut(line))),
  ]);
}

function headingOf({ members }: Block, paint: Paint): string[] {
  const labels = members.map((member) => describeMember(member, visible));
  if (labels.length <= 1) return labels.map((label) => paint("bold", label));
  const lines = [`The same in ${labels.length} applications:`];
  for (const [index, label] of labels.entries()) {
    const word = index < labels.length - 1 ? `${label},` : label;
    const last = lines.pop() ?? "";
    lines.push(...(last.length + word.length < LIST_WIDTH ? [`${last} ${word}`] : [last, `  ${word}`]));
  }
  return lines.map((line) => paint("bold", line));
}

function layOut({ level, mark, text }: Line): string {
  return `${mark.padStart(level === "detail" ? 5 : 3)} ${text}`.trimEnd();
}
