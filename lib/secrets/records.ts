// Masks driftgate's own records: a plan, a reply, the data of a page, a line of the log. They mix fixed words and links,
// which must stay, with what users wrote.

import { throwawayKey } from "../base/digest.ts";
import type { FieldPath } from "../base/field-path.ts";
import {
  equal,
  isList,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  mapValues,
  without,
} from "../base/json.ts";
import { credentialSpans, isCredential } from "./credentials.ts";
import { createMask, type Mask } from "./mask.ts";
import { type Place, placeAt, placeIn } from "./places.ts";
import { withoutSpans } from "./spans.ts";
import { HIDDEN } from "./texts.ts";

const USER_DATA = ["metadata", "steps"];
const SPECS = ["spec", "comparedTo"];

/** A Secret that holds a name, or this service's address, must not break a link, or hide which application is meant. */
const IDENTITIES = [
  ...["application", "applications", "sharedWith", "ruledBy", "movedFrom", "from", "wantedBy", "set"],
  ...[
    "cluster",
    "clusters",
    "server",
    "names",
    "object",
    "group",
    "version",
    "file",
    "key",
    "user",
    "container",
  ],
  ...["repository", "revision", "revisions", "commit", "commits", "base", "head", "push"],
  ...["id", "url", "token", "run", "fingerprint"],
];

/** The fields that hold one word of a fixed set. */
const ENUMERATED = [
  ...[
    "action",
    "outcome",
    "state",
    "type",
    "code",
    "status",
    "phase",
    "fate",
    "restsOn",
    "severity",
    "failOn",
    "through",
  ],
  ...[
    "guard",
    "sync",
    "role",
    "origin",
    "area",
    "sourceType",
    "sourceTypes",
    "hookType",
    "syncPhase",
    "hookPhase",
  ],
];
const WORD = /^[a-z-]+$/i;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** A copy with the same shape, in which every text is masked unless its field is listed above. */
export function maskRecord<Value>(record: Value, mask: Mask): Value {
  function hide(value: Json, field: string): Json {
    if (SPECS.includes(field) && value) return maskSpec(value, mask);
    if (USER_DATA.includes(field) && value) return mask.json(value);
    if (typeof value === "string") return hideText(value, field);
    if (isList(value)) return value.map((item) => hide(item, field));
    // Only a page's data has a Map, of pointers to commits.
    if (!isObject(value) || value instanceof Map) return value;
    if (!isList(value.steps)) return mapValues(value, hide);
    const values = maskChange(value, placeAt(value.steps as FieldPath), mask);
    return mapValues(values, (part, name) => (CHANGED_VALUES.includes(name) ? part : hide(part, name)));
  }

  function hideText(text: string, field: string): Json {
    if (TIME.test(text) || (ENUMERATED.includes(field) && WORD.test(text))) return text;
    const place = placeAt([field]);
    return mask.json(text, { ...place, isIdentity: place.isIdentity || IDENTITIES.includes(field) });
  }

  return hide(record as Json, "") as Value;
}

/** The spec of an Application or a set is stored before it is evaluated, so the mask may not know its passwords yet. */
function maskSpec(spec: Json, mask: Mask): Json {
  const own = createMask(throwawayKey());
  own.learn([{ kind: "Application", spec }]);
  return own.json(mask.json(spec));
}

const CHANGED_VALUES = ["old", "new", "lines"];

/** If one side of a change is a secret, the other most likely was one, or will be. So both are left out. */
function maskChange(change: JsonObject, place: Place, mask: Mask): JsonObject {
  const lines = listAt(change, "lines").map(String);
  const sides = ["-", "+"].map((sign) => textOf(lines, sign));
  const masked = mapValues(change, (value, field) =>
    (field === "old" || field === "new") && value !== undefined
      ? withoutCredentials(mask.json(value, place), place)
      : value,
  );
  const isSecret =
    sides.some((text) => mask.holds(text) || isCredential(place.name, text)) ||
    ["old", "new"].some((side) => typeof change[side] !== "object" && !equal(change[side], masked[side]));
  if (isSecret) return { ...without(change, CHANGED_VALUES), secret: true };
  return lines.length > 0 ? { ...masked, lines: linesWithoutCredentials(lines) } : masked;
}

const isOnSide = (line: string, sign: string) => line.startsWith(sign) || line.startsWith(" ");

/** The old or the new text, as far as the lines of a diff show it. */
function textOf(lines: readonly string[], sign: string): string {
  return lines.flatMap((line) => (isOnSide(line, sign) ? line.slice(1) : [])).join("\n");
}

/** A name may be on the line above its value, so each side is searched whole. No credential holds a line break. */
function linesWithoutCredentials(lines: readonly string[]): string[] {
  return ["-", "+"].reduce(
    (rest: string[], sign) => {
      const text = textOf(rest, sign);
      const masked = withoutSpans(text, credentialSpans(text)).split("\n");
      return rest.map((line) => (isOnSide(line, sign) ? line.charAt(0) + masked.shift() : line));
    },
    [...lines],
  );
}

/** A password may be replaced in the very change that moves it into a Secret. Then only its name tells what it was. */
function withoutCredentials(value: Json, place: Place): Json {
  if (isList(value)) return value.map((item) => withoutCredentials(item, place));
  if (isObject(value))
    return mapValues(value, (child, step) => withoutCredentials(child, placeIn(value, step, place)));
  // A schema's description speaks of passwords, and has none.
  if (typeof value !== "string" || place.name === "description") return value;
  return isCredential(place.name, value) ? HIDDEN : withoutSpans(value, credentialSpans(value));
}
