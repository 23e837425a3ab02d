import { readManifests } from "../../lib/argo/resources.ts";
import { type PlacedResource, resourcesAmong } from "../../lib/desired/generate.ts";
import { readText } from "./read-text.ts";

/** The Argo CD resources in the files, in order. `passOver` is called with the place of every other object. */
export function readResourceFiles(
  files: readonly string[],
  passOver?: (place: string) => void,
): PlacedResource[] {
  return files.flatMap((file) => resourcesAmong(readManifests(readText(file), file), passOver));
}
