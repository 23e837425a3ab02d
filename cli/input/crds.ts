import { readManifests } from "../../lib/argo/resources.ts";
import { invalidInput } from "../../lib/base/failure.ts";
import { isCrd } from "../../lib/kube/catalog.ts";
import type { Manifest } from "../../lib/kube/manifest.ts";
import { readText } from "./read-text.ts";

export function readCrds(files: readonly string[] = []): Manifest[] {
  return files.flatMap((file) => {
    const crds = readManifests(readText(file), file)
      .map(({ manifest }) => manifest)
      .filter(isCrd);
    if (crds.length === 0)
      throw invalidInput(`${file}: holds no CustomResourceDefinition of apiextensions.k8s.io/v1`);
    return crds;
  });
}
