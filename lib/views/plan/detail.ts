import { type Json, stringifyJson } from "../../base/json.ts";
import type { Change } from "../../plan/model/resource.ts";

export type Tone = "add" | "remove" | "change" | "warning" | "plain" | "quiet";

export type Detail = {
  readonly tone: Tone;
  readonly label: string;
  /** JSON texts. */
  readonly old?: string;
  readonly new?: string;
  /** Words in place of a new value. */
  readonly instead?: string;
  readonly note?: string;
  readonly hunks?: readonly string[];
};

const SECRET_VERBS = { add: "added", remove: "removed", change: "changed", reorder: "changed" };

export function changeDetails(change: Change): Detail[] {
  const { type, path, secret, waitsFor, forces } = change;
  const waiting = waitsFor && `known ${waitsFor.length > 0 ? `once ${waitsFor.join(" and ")}` : "later"}`;
  // A value that is known in part has words in place of the rest.
  const unknown = waiting && change.new === undefined ? `(${waiting})` : undefined;
  return [
    {
      tone: type === "add" || type === "remove" ? type : "plain",
      label: path || "(the object)",
      old: secret ? undefined : textOf(change.old),
      new: secret ? undefined : textOf(change.new),
      instead: secret ? `(secret, ${waiting ?? SECRET_VERBS[type]})` : unknown,
      note: type === "reorder" ? `reordered${forces ? `; ${forces.reason}` : ""}` : forces?.reason,
      hunks: secret ? undefined : change.lines,
    },
  ];
}

function textOf(value: Json | undefined): string | undefined {
  return value === undefined ? undefined : stringifyJson(value);
}
