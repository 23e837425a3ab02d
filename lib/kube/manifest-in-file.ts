import { describeManifest, type Manifest } from "./manifest.ts";

export type ManifestInFile = {
  readonly manifest: Manifest;
  readonly file: string;
  readonly line: number;
  /** The other files that an expanded object was made from. */
  readonly alsoFrom?: readonly string[];
  /** The place of the configuration's entry that an expanded object was made by. */
  readonly madeBy?: string;
};

/** The files that these objects rest on. */
export function filesBehind(objects: readonly Pick<ManifestInFile, "file" | "alsoFrom">[]): Set<string> {
  return new Set(objects.flatMap(({ file, alsoFrom = [] }) => [file, ...alsoFrom]));
}

export function placeOf({ file, line, manifest }: ManifestInFile): string {
  return `${file}:${line}: ${describeManifest(manifest)}`;
}

/** Where an object's dependencies and scopes are written. */
export function placeOfDeclarations(object: ManifestInFile): string {
  return object.madeBy ? `${object.madeBy}: ${describeManifest(object.manifest)}` : placeOf(object);
}
