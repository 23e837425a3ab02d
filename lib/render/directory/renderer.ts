import { holdsOnlyZeros } from "../../argo/application/source-type.ts";
import { invalidInput, withinAsync } from "../../base/failure.ts";
import type { Warning } from "../../base/warning.ts";
import type { ManifestInFile } from "../../kube/manifest.ts";
import { newParseBudget } from "../../kube/yaml/parse-budget.ts";
import type { Tree } from "../../repository/tree.ts";
import type { Renderer } from "../renderer/renderer.ts";
import { readManifestFile, type SourceFile, selectFiles } from "./files.ts";

const MAX_SOURCE_BYTES = 64 << 20;

/** Plain manifests. This takes every source that no other renderer detects. */
export const directoryRenderer: Renderer = {
  tool: "Directory",
  isConfigured: ({ directory }) => !holdsOnlyZeros(directory),
  detects: () => false,
  async prepare({ tree, directory, source }) {
    const files = await selectFiles(tree, directory, source.directory);
    return {
      content: files,
      fileIds: files.map(({ id }) => id),
      async render(_, knownFiles) {
        const manifests = await readFiles(tree, files, knownFiles);
        return { manifests, warnings: manifests.length === 0 ? warnOfNoManifests(files) : [] };
      },
    };
  },
};

async function readFiles(
  tree: Tree,
  files: readonly SourceFile[],
  knownFiles: ReadonlySet<string>,
): Promise<ManifestInFile[]> {
  const contents = await Promise.all(
    files.map(async (file) => ({ file, bytes: await withinAsync(file.path, tree.read(file.id)) })),
  );
  if (contents.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_SOURCE_BYTES)
    throw invalidInput(`the source's files exceed ${MAX_SOURCE_BYTES >> 20} MB`);
  const budget = newParseBudget();
  return contents.flatMap(({ file, bytes }) =>
    readManifestFile(file, bytes, knownFiles.has(file.path), budget),
  );
}

/** Argo CD may give such a directory to a plugin that it finds by discovery, and then "no changes" would be wrong. */
function warnOfNoManifests([file]: readonly SourceFile[]): Warning[] {
  if (!file) return [];
  const message = `${file.path} is no manifest, nor is any file beside it; if Argo CD renders them with a plugin, their changes are not seen`;
  return [{ code: "no-manifests", message }];
}
