import { Failure, invalidInput, withinAsync } from "../base/failure.ts";
import type { ManifestInFile } from "../kube/manifest.ts";
import { newParseBudget } from "../kube/yaml/parse-budget.ts";
import { lookUp, type Tree } from "../repository/tree.ts";
import { readManifestFile, type SourceFile, selectFiles } from "./directory/files.ts";
import { planHelm } from "./helm/plan.ts";
import { planKustomize } from "./kustomize/plan.ts";
import type { RenderJob, SourceContext } from "./renderer/job.ts";
import { chooseTool, withOverrides } from "./tool.ts";

/** Everything that one source's manifests depend on. */
export type SourceInputs =
  | { readonly tool: "Directory"; readonly tree: Tree; readonly files: readonly SourceFile[] }
  | { readonly tool: "Helm" | "Kustomize"; readonly job: RenderJob };

const MAX_SOURCE_BYTES = 64 * 1024 * 1024;

/** `instance` is the application's name in `.argocd-source-NAME.yaml`. */
export async function findInputs(
  context: Omit<SourceContext, "directory">,
  instance: string,
): Promise<SourceInputs> {
  const { tree, source: written } = context;
  const directory = await lookUp(tree, written.chart ? "" : (written.path ?? ""));
  if (!directory) throw invalidInput(`path ${written.path} does not exist in ${written.repoURL}`);
  if (directory.type !== "directory") throw invalidInput(`path ${written.path} is a file, not a directory`);

  const source = await withOverrides(written, instance, tree, directory);
  const tool = chooseTool(source, tree.list(directory.id));
  switch (tool) {
    case "Directory":
      return { tool, tree, files: await selectFiles(tree, directory, source.directory) };
    case "Helm":
      return { tool, job: await planHelm({ ...context, source, directory }) };
    case "Kustomize":
      return { tool, job: await planKustomize({ ...context, source, directory }) };
    case "Plugin":
      throw new Failure("unsupported", "config management plugins are not supported");
  }
}

/** Equal contents give equal output from the same tool. They are hashes of what may be secret: key any digest of them. */
export function contentOf(inputs: { job: RenderJob } | { files: readonly SourceFile[] }): unknown {
  return "job" in inputs
    ? [
        inputs.job.tool,
        inputs.job.args,
        [...inputs.job.files].map(([path, { id }]) => `${path}\0${id}`).sort(),
      ]
    : inputs.files;
}

/** `knownFiles` held manifests at the last good revision. */
export async function readDirectory(
  tree: Tree,
  files: readonly SourceFile[],
  knownFiles: ReadonlySet<string>,
): Promise<ManifestInFile[]> {
  const contents = await Promise.all(
    files.map(async (file) => ({ file, bytes: await withinAsync(file.path, tree.read(file.id)) })),
  );
  if (contents.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_SOURCE_BYTES) {
    throw invalidInput(`the source's files exceed ${MAX_SOURCE_BYTES >> 20} MB`);
  }
  const parseBudget = newParseBudget();
  return contents.flatMap(({ file, bytes }) =>
    readManifestFile(file, bytes, knownFiles.has(file.path), parseBudget),
  );
}
