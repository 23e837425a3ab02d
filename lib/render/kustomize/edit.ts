import { compareText, isObject, type Json, type JsonObject, mapValues, without } from "../../base/json.ts";
import { field, keyOf, listField, mapField, withField } from "./fields.ts";
import { type KustomizeOptions, optionFailure } from "./options.ts";

type Expand = (text: string) => string;
type Pairs = Readonly<Record<string, string>>;

/** What Argo CD's `kustomize edit` commands make of a kustomization. `options.components` holds no globs. */
export function applyOptions(original: JsonObject, options: KustomizeOptions, expand: Expand): JsonObject {
  let edited = original;
  for (const name of ["namePrefix", "nameSuffix", "namespace"] as const) {
    if (options[name]) edited = withField(edited, name, options[name]);
  }
  if (options.images?.length) edited = setImages(edited, options.images.map(expand));
  if (options.replicas?.length) {
    const replicas = [...listField(edited, "replicas").toReversed(), ...options.replicas];
    edited = withField(edited, "replicas", lastOfEachName(replicas));
  }
  edited = addLabels(
    edited,
    mapValues(options.commonLabels ?? {}, (value) => expand(value)),
    options,
  );
  edited = addPairs(
    edited,
    "commonAnnotations",
    mapValues(options.commonAnnotations ?? {}, (value) =>
      options.commonAnnotationsEnvsubst ? expand(value) : value,
    ),
    options.forceCommonAnnotations ? undefined : "commonAnnotations",
  );
  if (options.patches?.length) {
    edited = withField(edited, "patches", [...listField(edited, "patches"), ...(options.patches as Json[])]);
  }
  for (const component of options.components ?? []) {
    const listed = listField(edited, "components");
    if (!listed.includes(component)) edited = withField(edited, "components", [...listed, component]);
  }
  return edited;
}

const nameOf = (entry: Json) => String(field(entry, "name") ?? "");

/** Sorted by name as `kustomize edit` does, which matters when one entry renames an image that another matches. */
function lastOfEachName(entries: readonly Json[]): Json[] {
  const byName = new Map(entries.map((entry) => [nameOf(entry), entry]));
  return [...byName.values()].sort((a, b) => compareText(nameOf(a), nameOf(b)));
}

function setImages(kustomization: JsonObject, overrides: readonly string[]): JsonObject {
  const existing = [...listField(kustomization, "images"), ...listField(kustomization, "imageTags")];
  const images = overrides.map((override, index) => {
    const { name, ...parts } = parseImage(override, index);
    const earlier = existing.find((image) => nameOf(image) === name);
    return { name, ...mapValues(parts, (part, key) => (part === "*" ? (field(earlier, key) ?? "") : part)) };
  });
  return withField(
    without(kustomization, [keyOf(kustomization, "imageTags")]),
    "images",
    lastOfEachName([...existing.toReversed(), ...images]),
  );
}

/** `[name=]image[:tag][@digest]`. A colon before the first slash belongs to the registry's port. */
function parseImage(text: string, index: number) {
  const [, name = "", image = "", newTag = "", digest = ""] =
    /^(?:([^=]*)=)?((?:[^/]+\/)?[^:@]*)(?::([^@]*))?(?:@(.*))?$/s.exec(text) ?? [];
  if (image === text) {
    throw optionFailure(`images[${index}]`, `${JSON.stringify(text)} sets no new name, tag or digest`);
  }
  return { name: name || image, newName: name && image, newTag, digest };
}

function addLabels(kustomization: JsonObject, labels: Pairs, options: KustomizeOptions): JsonObject {
  if (Object.keys(labels).length === 0) return kustomization;
  const guarded = options.forceCommonLabels ? undefined : "commonLabels";
  const includeTemplates = !!options.labelIncludeTemplates;
  if (!options.labelWithoutSelector) {
    if (includeTemplates) throw optionFailure("labelIncludeTemplates", "needs labelWithoutSelector");
    return addPairs(kustomization, "commonLabels", labels, guarded);
  }
  const entries = listField(kustomization, "labels");
  const alike = entries
    .filter(isObject)
    .find(
      (entry) => !field(entry, "includeSelectors") && !!field(entry, "includeTemplates") === includeTemplates,
    );
  const added = addPairs(alike ?? { includeTemplates }, "pairs", labels, guarded);
  return withField(
    kustomization,
    "labels",
    alike ? entries.with(entries.indexOf(alike), added) : [...entries, added],
  );
}

const FORCED_BY = { commonLabels: "forceCommonLabels", commonAnnotations: "forceCommonAnnotations" };

/** If `guarded` is set, overwriting an existing key is an error, which names that option. */
function addPairs(
  holder: JsonObject,
  name: string,
  pairs: Pairs,
  guarded?: keyof typeof FORCED_BY,
): JsonObject {
  if (Object.keys(pairs).length === 0) return holder;
  const existing = mapField(holder, name);
  const taken = Object.keys(pairs).find((key) => Object.hasOwn(existing, key));
  if (guarded && taken !== undefined) {
    throw optionFailure(
      guarded,
      `the kustomization already sets ${taken}; set ${FORCED_BY[guarded]} to overwrite it`,
    );
  }
  // `kustomize edit` drops one pair of quotes around a value.
  return withField(holder, name, {
    ...existing,
    ...mapValues(pairs, (value) => value.replace(/^"(.*)"$/s, "$1")),
  });
}
