// YAML is read as it is written, so `1.10` and `on` are texts. A view must not give them quotes that the file lacks.

import type { Json } from "../../../base/json.ts";
import type { Change } from "../../model/resource.ts";
import type { EmbeddedSides, Side } from "./read.ts";

const NUMBER_OR_SWITCH =
  /^(?:[-+]?\d[\d_]{0,30}(?:\.\d{0,30})?(?:e[-+]?\d{1,4})?|0[xo][\da-f]{1,30}|yes|no|on|off|true|false)$/i;

export function withUnquotedMarked(changes: readonly Change[], { old, next }: EmbeddedSides): Change[] {
  const bare = { old: neverQuotedIn(old), new: neverQuotedIn(next) };
  return changes.map((change) => {
    const unquoted = (["old", "new"] as const).filter((side) => bare[side].has(change[side]));
    return unquoted.length > 0 ? { ...change, unquoted } : change;
  });
}

function neverQuotedIn({ text, tokens }: Side): Set<Json | undefined> {
  const alike = tokens.filter(
    ({ value, isKey }) => !isKey && typeof value === "string" && NUMBER_OR_SWITCH.test(value),
  );
  const bare = new Set<Json | undefined>(alike.map(({ value }) => value));
  for (const { start, end, value } of alike) if (text.slice(start, end) !== value) bare.delete(value);
  return bare;
}
