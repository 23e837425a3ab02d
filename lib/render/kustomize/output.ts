import { within } from "../../base/failure.ts";
import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  own,
  textAt,
  without,
} from "../../base/json.ts";
import { annotation, type ManifestInFile, toManifests } from "../../kube/manifest.ts";
import { readDocuments } from "../../kube/yaml/documents.ts";
import { parseYaml } from "../../kube/yaml/yaml.ts";
import type { ScratchCopy } from "./copy.ts";
import { field, withField } from "./fields.ts";
import type { Kustomization } from "./kustomization.ts";
import { cleanPath } from "./paths.ts";

const ORIGIN = "config.kubernetes.io/origin";
const TRANSFORMATIONS = "alpha.config.kubernetes.io/transformations";

/** Turns on origin annotations, which name each object's file. Undefined if they could change the build. */
export function withOrigins(
  copy: ScratchCopy,
  root: Kustomization,
  value: JsonObject,
): JsonObject | undefined {
  // Kustomize refuses an empty kustomization, and adding a field would hide that error.
  const isEmpty = Object.keys(value).every((key) => /^(?:apiVersion|kind)$/i.test(key) || !value[key]);
  // Kustomize would mistake the origin annotations for a change made by a validator.
  const validates = copy.validating.size > 0;
  if (isEmpty || validates || copy.data.has(root.path) || field(value, "buildMetadata")) return undefined;
  return withField(value, "buildMetadata", ["originAnnotations"]);
}

export function readObjects(
  output: string,
  copy: ScratchCopy,
  root: Kustomization,
  stripOrigins: boolean,
): ManifestInFile[] {
  const documents = [...readDocuments(output, "the output of kustomize")].map(({ value }) => value);
  const origins = new Set(documents.flatMap((document) => annotation(document, ORIGIN) ?? []));
  return documents.flatMap((document) => {
    const file = fileOf(annotation(document, ORIGIN), copy, root) ?? root.shown;
    const manifests = within(file, () =>
      toManifests(stripOrigins ? withoutOrigins(document, origins) : document),
    );
    return manifests.map((manifest) => ({ manifest, file, line: 1 }));
  });
}

function fileOf(origin: string | undefined, copy: ScratchCopy, root: Kustomization): string | undefined {
  let parsed: Json;
  try {
    parsed = parseYaml(origin ?? "", ORIGIN);
  } catch {
    // A patch can put anything there.
    return undefined;
  }
  const path = textAt(parsed, "path") ?? textAt(parsed, "configuredIn");
  return path && copy.files.get(cleanPath(root.path, `../${path}`) ?? "")?.shown;
}

/** At any depth, since a replacement or patch may have copied an object's annotations. */
function withoutOrigins(value: Json, origins: ReadonlySet<Json | undefined>): Json {
  if (isList(value)) return value.map((item) => withoutOrigins(item, origins));
  if (!isObject(value)) return value;
  const bare = (map: JsonObject) =>
    origins.has(own(map, ORIGIN)) ? without(map, [ORIGIN, TRANSFORMATIONS]) : map;
  const { annotations } = value;
  const emptied =
    isObject(annotations) && ORIGIN in annotations && Object.keys(bare(annotations)).length === 0;
  return mapValues(without(bare(value), emptied ? ["annotations"] : []), (child) =>
    withoutOrigins(child, origins),
  );
}
