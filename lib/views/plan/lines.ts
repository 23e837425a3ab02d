import { parseJson } from "../../base/json.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Action } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { clip, clipPair, isNested, VALUE_WIDTH, valueLines, visible } from "./abbreviate.ts";
import type { Detail, PlanItem, Tone } from "./item.ts";

/** `text` is one line of bounded length, without control characters. */
export type Line = {
  readonly tone: Tone;
  readonly mark: string;
  readonly level: "object" | "remark" | "detail";
  readonly text: string;
};

const ACTION_MARKS: Record<Action, string> = {
  create: "+",
  update: "~",
  replace: "-/+",
  "may-replace": "?",
  delete: "-",
  same: "",
};
const MARKS: Record<Tone, string> = {
  add: "+",
  remove: "-",
  warning: "!",
  change: "~",
  plain: "",
  quiet: "",
};

const VERB_WIDTH = 13;
// As long as a Failure's message may be.
const LINE_WIDTH = 2000;
const VALUE_LINES = 30;

function line(level: Line["level"], tone: Tone, text: string, mark = MARKS[tone]): Line {
  return { level, tone, mark, text: clip(visible(clip(text, LINE_WIDTH)), LINE_WIDTH) };
}

export function linesOf(item: PlanItem): Line[] {
  const lines = [titleOf(item)];
  for (const detail of item.details) for (const below of detailLines(detail)) lines.push(below);
  return lines;
}

function titleOf({ tone, object, text, blocked }: PlanItem): Line {
  if (!object) return line("remark", tone, text);
  const title = `${verbOf(object.action, blocked).padEnd(VERB_WIDTH)}${describeObject(object)}${text && ` (${text})`}`;
  return line("object", tone, title, blocked ? MARKS.warning : ACTION_MARKS[object.action]);
}

export function verbOf(action: Action, blocked = false): string {
  return blocked ? "must replace" : action === "same" ? "unchanged" : action.replace("-", " ");
}

export function moreLines(count: number): Line {
  return line("detail", "quiet", `... ${counted(count, "more line")}`);
}

function detailLines({ tone, label, old, new: next, instead, note, hunks }: Detail): Line[] {
  const titled = (value: string) => line("detail", tone, `${label}${value}${note ? ` (${note})` : ""}`);
  if (hunks) return [titled(":"), ...hunks.map(hunkLine)];
  if (instead) return [titled(`: ${old === undefined ? "" : `${clip(old, VALUE_WIDTH)} -> `}${instead}`)];
  if (old !== undefined && next !== undefined) return [titled(`: ${clipPair(old, next).join(" -> ")}`)];
  const only = old ?? next;
  if (only === undefined) return [titled("")];
  const value = only.length > VALUE_WIDTH ? parseJson(only) : null;
  if (!isNested(value)) return [titled(`: ${clip(only, VALUE_WIDTH)}`)];
  const { lines, total } = valueLines(value, VALUE_LINES);
  return [
    titled(":"),
    ...lines.map((text) => line("detail", tone, `  ${text}`)),
    ...(total > lines.length ? [line("detail", "quiet", `  ${moreLines(total - lines.length).text}`)] : []),
  ];
}

function hunkLine(text: string): Line {
  if (text.startsWith("@@")) return line("detail", "quiet", `  ${text}`);
  const tone = text.startsWith("+") ? "add" : text.startsWith("-") ? "remove" : "plain";
  return line("detail", tone, `  | ${text.slice(1)}`);
}
