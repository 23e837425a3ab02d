import type { DiffedObject } from "../../apply/update/written.ts";
import { formatPath, valueInManifest } from "../../base/field-path.ts";
import { equal, groupBy, type Json, stringifyJson } from "../../base/json.ts";
import { objectKey, referenceTo } from "../../kube/identity.ts";
import { credentialSpans, type Span } from "../../secrets/credentials.ts";
import { SECRET_IN_TEXT } from "../../secrets/held.ts";
import { spansAt } from "../../secrets/located.ts";
import { findInScalars, TOP } from "../../secrets/places.ts";
import { HIDDEN, hide, hideInSteps, holdsAny, type Texts, textsAt } from "../../secrets/texts.ts";
import { MIN_ANYWHERE } from "../../secrets/traces.ts";
import type { Change, Embedded, Resource } from "../model/resource.ts";
import { readEmbedded, type Side } from "./embedded/read.ts";
import { diffLines } from "./lines.ts";
import { diffSecretLines, type SecretText } from "./secret-lines.ts";

// Takes what derives from a Secret out of a finished diff.

/** What a list of changes was found in, and what is secret there. */
type Source = {
  /** Undefined where a side has no version, or several. */
  readonly old: Json | undefined;
  readonly next: Json | undefined;
  readonly texts: Texts;
  /** Where the secrets stand in some of `texts`. The others are secret as a whole. */
  readonly located?: ReadonlyMap<string, readonly Span[]>;
};

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|$)/g;
/** A text with more secrets than this is not searched for each, and is hidden whole. */
const MAX_PARTS = 1000;

export function redactResources(
  resources: Resource[],
  old: readonly DiffedObject[],
  next: readonly DiffedObject[],
): Resource[] {
  if (!old.some(({ sensitive }) => sensitive) && !next.some(({ sensitive }) => sensitive)) return resources;
  const keyOf = ({ manifest }: DiffedObject) => objectKey(referenceTo(manifest));
  const olds = groupBy(old, keyOf);
  const nexts = groupBy(next, keyOf);
  return resources.map((resource) =>
    redacted(resource, olds.get(objectKey(resource)) ?? [], nexts.get(objectKey(resource)) ?? []),
  );
}

function redacted(resource: Resource, old: readonly DiffedObject[], next: readonly DiffedObject[]): Resource {
  const versions = [...old, ...next];
  const paths = versions.flatMap(({ sensitive = [] }) => sensitive);
  if (paths.length === 0) return resource;
  const texts = new Set(versions.flatMap(({ manifest, sensitive = [] }) => textsAt(manifest, sensitive)));
  const sole = (side: readonly DiffedObject[]) => (side.length === 1 ? side[0]?.manifest : undefined);
  const source = { old: sole(old), next: sole(next), texts, located: locatedIn(versions) };
  const inWarning = (warning: string) =>
    [...texts].reduce((rest, text) => rest.replaceAll(stringifyJson(text), HIDDEN), warning);
  return {
    ...resource,
    changes: redactedChanges(resource.changes, source),
    ...(resource.warnings && { warnings: resource.warnings.map(inWarning) }),
    ...(resource.refusal && { refusal: inWarning(resource.refusal) }),
    sensitive: [...new Map(paths.map((path) => [stringifyJson(path), path])).values()],
  };
}

/** A text that is secret as a whole at any path is left out. */
function locatedIn(versions: readonly DiffedObject[]): Map<string, readonly Span[]> {
  const marks = versions.flatMap((version) =>
    (version.sensitive ?? []).flatMap((path) =>
      textsAt(version.manifest, [path]).map((text) => ({ text, spans: spansAt(version, path) })),
    ),
  );
  const located = [...groupBy(marks, ({ text }) => text)].filter(([, alike]) =>
    alike.every(({ spans }) => spans),
  );
  return new Map(located.map(([text, alike]) => [text, alike.flatMap(({ spans = [] }) => spans)]));
}

function redactedChanges(changes: readonly Change[], source: Source): Change[] {
  const texts = new Set([...source.texts, ...replacedWithItems(changes, source.texts)]);
  return changes.map((change) => redactedChange(change, { ...source, texts }));
}

/**
 * If one side of a change is a secret, the other most likely is one too. That also holds where an item of a list is
 * removed and another is added. Gives what each such item has in the fields where one of the other kind has a secret.
 */
function replacedWithItems(changes: readonly Change[], texts: Texts): string[] {
  const items = changes.filter(
    ({ type, steps }) => /add|remove/.test(type) && typeof steps.at(-1) === "number",
  );
  return [...groupBy(items, ({ steps }) => formatPath(steps.slice(0, -1))).values()].flatMap((ofList) =>
    (["old", "new"] as const).flatMap((side) => {
      const paths = ofList.flatMap((change) =>
        findInScalars(change[side], TOP, (scalar, _, path) => (texts.has(`${scalar}`) ? [[...path]] : [])),
      );
      const distinct = [...new Map(paths.map((path) => [stringifyJson(path), path])).values()];
      return ofList.flatMap((change) => textsAt(change[side === "old" ? "new" : "old"], distinct));
    }),
  );
}

function redactedChange(change: Change, source: Source): Change {
  const { texts } = source;
  const { old, new: next, lines, finalNewline, unquoted, embedded, itemNames, ...rest } = change;
  const steps = hideInSteps(change.steps, texts);
  const names = itemNames?.filter(({ name }) => !holdsAny(name, texts));
  const bare = {
    ...rest,
    steps,
    path: formatPath(steps),
    ...(change.oldSteps && { oldSteps: hideInSteps(change.oldSteps, texts) }),
    ...(names?.length ? { itemNames: names } : {}),
  };
  const sides = lines ? wholeTextsOf(change, source) : [old, next];
  const isSecret = sides
    ? sides.some((value) => typeof value !== "object" && holdsAny(value, texts))
    : mayComeFrom(lines ?? [], texts);
  if (isSecret) {
    const [before, after] = sides ?? [];
    const isText = typeof before === "string" && typeof after === "string";
    return { ...bare, ...((isText && besideSecrets(change, before, after, source)) || { secret: true }) };
  }
  return {
    ...bare,
    ...(old !== undefined && { old: hide(old, texts) }),
    ...(next !== undefined && { new: hide(next, texts) }),
    ...(lines && { lines }),
    ...(finalNewline && { finalNewline }),
    ...(unquoted && { unquoted }),
    ...(embedded && { embedded }),
  };
}

/** The two texts that a change's `lines` come from. Undefined if the manifests do not have them at its paths. */
function wholeTextsOf({ steps, oldSteps = steps, lines }: Change, source: Source): Json[] | undefined {
  const old = valueInManifest(source.old, oldSteps);
  const next = valueInManifest(source.next, steps);
  const isFound = typeof old === "string" && typeof next === "string" && equal(diffLines(old, next), lines);
  return isFound ? [old, next] : undefined;
}

/** Whether one of `texts` has all that the lines show of either side. */
function mayComeFrom(lines: readonly string[], texts: Texts): boolean {
  return [...texts].some((text) => {
    const own = new Set(text.split("\n"));
    return ["-", "+"].some((sign) =>
      lines.every((line) => ![sign, " "].includes(line.charAt(0)) || own.has(line.slice(1))),
    );
  });
}

/** What can be shown of a change to a text that holds secrets. Undefined if that is nothing, or is not safe. */
function besideSecrets(
  change: Change,
  oldText: string,
  newText: string,
  source: Source,
): Partial<Change> | undefined {
  const { lines, finalNewline, embedded } = change;
  const [old, next] = lines || embedded ? secretsIn([oldText, newText], source) : [];
  if (!old || !next) return undefined;
  if (!lines) {
    const fields = fieldsBesideSecrets(change, old, next);
    return fields && { secret: true, embedded: fields };
  }
  const diff = diffSecretLines(old, next);
  if (!diff.showsEdit) return undefined;
  const fields = fieldsBesideSecrets(change, { ...old, spans: diff.old }, { ...next, spans: diff.next });
  return { lines: diff.lines, ...(finalNewline && { finalNewline }), ...(fields && { embedded: fields }) };
}

/** The secrets of both versions of a text, or nothing if either must be hidden whole. */
function secretsIn(versions: readonly string[], { texts, located }: Source): SecretText[] {
  // A Secret that is written in a text may have values that are too plain to be recognised.
  if (versions.some((text) => (texts.has(text) && !located?.has(text)) || SECRET_IN_TEXT.test(text)))
    return [];
  // A secret may be known in one version only, and still stand in the other.
  const parts = new Set(
    versions
      .flatMap((text) =>
        (located?.get(text) ?? []).flatMap(({ start, end }) => text.slice(start, end).split("\n")),
      )
      .map((part) => part.trim())
      .filter(({ length }) => length >= MIN_ANYWHERE),
  );
  if (parts.size > MAX_PARTS) return [];
  return versions.map((text) => ({
    text,
    spans: [
      ...(located?.get(text) ?? []),
      ...[...parts].flatMap((part) => occurrencesOf(part, text)),
      ...credentialSpans(text),
      ...[...text.matchAll(PRIVATE_KEY)].map(({ 0: key, index }) => ({
        start: index,
        end: index + key.length,
      })),
    ],
  }));
}

function occurrencesOf(part: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(part); start !== -1; start = text.indexOf(part, start + part.length))
    spans.push({ start, end: start + part.length });
  return spans;
}

/** The comparison by field, with each scalar hidden that a span touches. Undefined if a span touches a key. */
function fieldsBesideSecrets(change: Change, old: SecretText, next: SecretText): Embedded | undefined {
  const { embedded, steps, lines } = change;
  const sides = embedded && readEmbedded(`${steps.at(-1)}`, old.text, next.text);
  if (!sides) return undefined;
  const touched = [...tokensIn(sides.old, old.spans), ...tokensIn(sides.next, next.spans)];
  if (touched.some(({ isKey }) => isKey)) return undefined;
  const texts = new Set(touched.map(({ value }) => `${value}`));
  const changes = redactedChanges(embedded.changes, { old: sides.old.value, next: sides.next.value, texts });
  // A block of text is hidden whole as a field, so the lines tell more.
  const hidesBlock = changes.some(({ secret }, i) => secret && embedded.changes[i]?.lines);
  return lines && hidesBlock ? undefined : { ...embedded, changes };
}

function tokensIn({ text, tokens }: Side, spans: readonly Span[]): Side["tokens"] {
  const isSecret = new Uint8Array(text.length);
  for (const { start, end } of spans) isSecret.fill(1, start, end);
  return tokens.filter(({ start, end }) => isSecret.subarray(start, end).includes(1));
}
