// Puts a CRD's summary into words. A CRD repeats one sub-schema in many places, so a change to it is said once.

import { canonicalJson, compareText, groupBy } from "../../../base/json.ts";
import { firstOf } from "../../../base/printable.ts";
import { fieldOf, keywordOf, type SchemaChange, type SchemaSummary } from "../../model/schema-summary.ts";
import { PRESERVES, RULES } from "./keywords.ts";

/** One change, to each of the fields that `subject` names. */
export type Statement = { readonly change: SchemaChange; readonly subject: string };

const MAX_NAMES = 20;

/** What is lost comes before what is only narrowed. */
const ORDER: readonly string[] = [
  ...["remove-version", "unserve-version", "remove-field", "type", PRESERVES, "require-field", "default"],
  ...["add-version", "serve-version", "add-field", "define-field"],
];

/** Two patterns are not compared by what they match, so the new one may as well accept more. */
export function isUncertain(change: SchemaChange): boolean {
  return keywordOf(change) === "pattern" && change.old !== undefined;
}

/** Whether a keyword is turned on or off, so that its value says nothing more. */
export function isSwitch(change: SchemaChange): boolean {
  const { old, new: next } = change;
  return keywordOf(change) !== "default" && (old ?? true) === true && (next ?? true) === true && old !== next;
}

/** All that a change says, but for where it is. */
export function meaningOf(change: SchemaChange): string {
  const { steps, version, ...rest } = change;
  return canonicalJson([keywordOf(change) ?? "", rest]);
}

/** The weightiest first. `maxPlaces` is how many of a change's places are named; the others are counted. */
export function statementsOf({ versions, changes }: SchemaSummary, maxPlaces: number): Statement[] {
  const byField = groupBy(changes, (change) => `${meaningOf(change)} ${fieldOf(change).at(-1)}`);
  const fields = [...byField.values()].flatMap((repeats) => {
    const [change] = repeats;
    if (!change) return [];
    const places = [...new Set(repeats.map((each) => fieldOf(each).slice(0, -1).join(".")))].sort(
      comparePlaces,
    );
    return { change, places, versions: [...new Set(repeats.map(({ version }) => version))] };
  });
  const siblings = groupBy(fields, ({ change, places, versions }) =>
    canonicalJson([meaningOf(change), places, versions]),
  );
  const statements = [...siblings.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const { change, places } = first;
    if (change.type.endsWith("-version")) return { change, subject: first.versions.join(", ") };
    const names = group.map((field) => fieldOf(field.change).at(-1) ?? "the object");
    const only = first.versions.length < versions.length ? ` in ${first.versions.join(", ")}` : "";
    return { change, subject: describeFields(names, places, maxPlaces) + only };
  });
  return statements.sort((a, b) => rankOf(a) - rankOf(b));
}

function rankOf({ change }: Statement): number {
  const rank = ORDER.indexOf(keywordOf(change) ?? change.type);
  return rank === -1 ? ORDER.length : rank;
}

/** People write `spec`, so its places come first, and the shortest of those. */
function comparePlaces(a: string, b: string): number {
  const isSpec = (place: string) => Number(/^spec\b/.test(place));
  return isSpec(b) - isSpec(a) || a.split(".").length - b.split(".").length || compareText(a, b);
}

/** As in `spec.a.helm.{x, y} (also in spec.a.kustomize and 22 more places)`. */
function describeFields(names: readonly string[], places: readonly string[], maxPlaces: number): string {
  const fields = names.length > 1 ? `{${firstOf(names, MAX_NAMES).join(", ")}}` : names.join();
  // Among many places, one for each name tells the most.
  const byName = groupBy(places, (place) => place.replace(/^.*\./, ""));
  const telling =
    places.length <= maxPlaces ? places : [...byName.values()].flatMap((alike) => alike.slice(0, 1));
  const [first, ...others] = telling.slice(0, maxPlaces);
  const unnamed = places.length - 1 - others.length;
  const named = others.map((place) => place || "the top").join(", ");
  const counted = unnamed > 0 && `${unnamed} more ${unnamed === 1 ? "place" : "places"}`;
  const elsewhere = [named, counted].filter(Boolean).join(" and ");
  return `${first ? `${first}.` : ""}${fields}${elsewhere && ` (also in ${elsewhere})`}`;
}

const WORDS: Readonly<Record<Exclude<SchemaChange["type"], "keyword">, string>> = {
  "add-version": "adds version",
  "remove-version": "removes version",
  "serve-version": "now serves version",
  "unserve-version": "no longer serves version",
  "add-field": "adds",
  "define-field": "adds a schema for",
  "remove-field": "removes",
  "require-field": "requires",
  "unrequire-field": "no longer requires",
};

/** As in `removes spec.size` or `changes the type of spec.size`. It quotes no value. */
export function describeStatement({ change, subject }: Statement): string {
  const { type, breaks } = change;
  const keyword = keywordOf(change);
  if (type !== "keyword") return `${WORDS[type]} ${subject}`;
  const [hasOld, hasNew] = [change.old !== undefined, change.new !== undefined];
  if (keyword === PRESERVES) return `${breaks ? "prunes" : "keeps"} the unknown fields of ${subject}`;
  const name = keyword === RULES ? "rule" : keyword?.replace("x-kubernetes-", "");
  if (keyword === "nullable") return `${hasNew ? "keeps" : "no longer keeps"} a null in ${subject}`;
  if (isSwitch(change)) return `turns ${hasNew ? "on" : "off"} ${name} for ${subject}`;
  if (hasOld !== hasNew)
    return `${hasNew ? "sets" : "drops"} ${keyword === RULES ? "a" : "the"} ${name} of ${subject}`;
  return `${keyword === "enum" ? (breaks ? "narrows" : "widens") : "changes"} the ${name} of ${subject}`;
}
