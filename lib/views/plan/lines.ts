import { parseJson } from "../../base/json.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Action } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import {
  clip,
  excerpts,
  isNested,
  PAIR_WIDTH,
  shorten,
  VALUE_WIDTH,
  valueLines,
  visible,
} from "./abbreviate.ts";
import { isChanged, partnersIn } from "./hunks.ts";
import type { Detail, PlanItem, Tone } from "./item.ts";

/** `text` is one line of bounded length, without control characters. */
export type Line = {
  readonly tone: Tone;
  readonly mark: string;
  readonly level: "object" | "remark" | "detail";
  readonly text: string;
  /** For a line of a text's diff: it says only where a difference is, or it holds one. */
  readonly role?: "context" | "difference";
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
/** What an object gains is the change under review. Of a new object, or of what goes, the start tells enough. */
const VALUE_LINES = { gained: 1000, other: 30 };
export const ALL_VALUE_LINES = { gained: Number.POSITIVE_INFINITY, other: Number.POSITIVE_INFINITY };

function line(level: Line["level"], tone: Tone, text: string, mark = MARKS[tone]): Line {
  return { level, tone, mark, text: clip(visible(clip(text, LINE_WIDTH)), LINE_WIDTH) };
}

export function linesOf(item: PlanItem, limits = VALUE_LINES): Line[] {
  const lines = [titleOf(item)];
  for (const detail of item.details) {
    const isGained = detail.new !== undefined && item.object?.action !== "create";
    for (const below of detailLines(detail, isGained ? limits.gained : limits.other)) lines.push(below);
  }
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

function moreLines(count: number): Line {
  return line("detail", "quiet", `... ${counted(count, "more line")}`);
}

/**
 * About `most` of an item's lines, and the count of the others. A text's context goes first. Lines that go and lines
 * that take their place are kept alike, so the cut never comes before the first difference.
 */
export function abridged(lines: readonly Line[], most: number): readonly Line[] {
  if (lines.length <= most) return lines;
  const telling = lines.filter(({ role }) => role !== "context");
  const kept: Line[] = [];
  for (let at = 0; at < telling.length; ) {
    const take = (tone: Tone) => {
      const start = at;
      while (telling[at]?.role === "difference" && telling[at]?.tone === tone) at++;
      return telling.slice(start, at);
    };
    const room = most - kept.length;
    const followsLabel = kept.length > 0 && kept.at(-1)?.role !== "difference";
    const removed = take("remove");
    const added = take("add");
    const isEdit = removed.length + added.length > 0;
    if (room <= 0 && !(isEdit && followsLabel)) break;
    if (!isEdit) {
      kept.push(...telling.slice(at, ++at));
      continue;
    }
    const share = (other: readonly Line[]) => Math.max(1, Math.ceil(room / 2), room - other.length);
    for (const each of [...removed.slice(0, share(added)), ...added.slice(0, share(removed))])
      kept.push(each);
  }
  return kept.length < lines.length ? [...kept, moreLines(lines.length - kept.length)] : lines;
}

function detailLines(
  { tone, label, old, new: next, instead, note, hunks }: Detail,
  maxValueLines: number,
): Line[] {
  // The value is bounded already, and cutting it again could cut off its difference.
  const titled = (value: string): Line => {
    const title = line("detail", tone, label);
    return { ...title, text: `${title.text}${value}${note ? ` (${clip(visible(note), LINE_WIDTH)})` : ""}` };
  };
  const shown = (json: string) => shorten(visible(json));
  if (hunks) return [titled(":"), ...hunkLines(hunks)];
  if (instead) return [titled(`: ${old === undefined ? "" : `${shown(old)} -> `}${shown(instead)}`)];
  if (old !== undefined && next !== undefined) {
    const [first, ...rest] = excerpts(visible(old), visible(next)).map((row) => `${row.old} -> ${row.next}`);
    return [
      titled(`: ${first}`),
      ...rest.map((text) => ({ ...line("detail", tone, ""), text: `  ${text}` })),
    ];
  }
  const only = old ?? next;
  if (only === undefined) return [titled("")];
  const value = only.length > VALUE_WIDTH ? parseJson(only) : null;
  if (!isNested(value)) return [titled(`: ${shown(only)}`)];
  const { lines, total } = valueLines(value, maxValueLines);
  return [
    titled(":"),
    ...lines.map((text) => line("detail", tone, `  ${text}`)),
    ...(total > lines.length ? [line("detail", "quiet", `  ${moreLines(total - lines.length).text}`)] : []),
  ];
}

function hunkLines(hunks: readonly string[]): Line[] {
  const texts = hunks.map((each) => visible(each.slice(1)));
  const partners = texts.some(({ length }) => length > PAIR_WIDTH) ? partnersIn(hunks) : undefined;
  const rows = new Map<number, string[]>();
  return hunks.flatMap((each, index): Line[] => {
    const text = texts[index] ?? "";
    if (each.startsWith("@@")) return [{ ...line("detail", "quiet", `  ${each}`), role: "context" }];
    if (!isChanged(each))
      return [{ ...line("detail", "plain", `  | ${clip(text, PAIR_WIDTH)}`), role: "context" }];
    const partner = partners?.get(index) ?? -1;
    if (partner > index) {
      const pair = excerpts(text, texts[partner] ?? "");
      rows
        .set(
          index,
          pair.map(({ old }) => old),
        )
        .set(
          partner,
          pair.map(({ next }) => next),
        );
    }
    const tone = each.startsWith("+") ? "add" : "remove";
    return (rows.get(index) ?? [shorten(text)]).map((row) => ({
      ...line("detail", tone, `  | ${row}`),
      role: "difference",
    }));
  });
}
