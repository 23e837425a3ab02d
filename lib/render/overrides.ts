import { type Source, sourceShape } from "../argo/application/application.ts";
import { invalidInput, within } from "../base/failure.ts";
import { isObject, type JsonObject, without } from "../base/json.ts";
import { applyMergePatch } from "../base/merge-patch.ts";
import { validate } from "../base/validate.ts";
import { readDocuments } from "../kube/yaml/documents.ts";
import { decodeText } from "../kube/yaml/text.ts";
import { type Found, joinPath, lookUp, type Tree } from "../repository/tree.ts";

const FIXED_BY_THE_APPLICATION = ["repoURL", "path", "chart", "targetRevision"];

/** The source with the `.argocd-source` files in its directory merged over it. */
export async function withOverrides(source: Source, application: string, tree: Tree, directory: Found) {
  let merged = source;
  for (const name of [".argocd-source.yaml", `.argocd-source-${application}.yaml`]) {
    const path = joinPath(directory.path, name);
    const file = await lookUp(tree, path);
    if (file?.type !== "file") continue;
    const [document] = readDocuments(decodeText(await tree.read(file.id), path), path);
    const overrides = document?.value ?? {};
    if (!isObject(overrides)) throw invalidInput(`${path}: expected a map of source options`);
    const patched = applyMergePatch(merged as JsonObject, without(overrides, FIXED_BY_THE_APPLICATION));
    merged = within(path, () => validate(sourceShape, patched));
  }
  return merged;
}
