import { within, withinAsync } from "../../base/failure.ts";
import { compileGlob } from "../../base/glob.ts";
import { compareText } from "../../base/json.ts";
import { joinPath } from "../../repository/tree.ts";
import { type RenderJob, type SourceContext, textFile } from "../renderer/job.ts";
import { type Directory, emptyCopy, jobFiles, type Mount, pathInCopy } from "./copy.ts";
import { applyOptions } from "./edit.ts";
import { explainFailure } from "./explain.ts";
import { followRoot } from "./follow.ts";
import { readKustomization, rewriteKustomization } from "./kustomization.ts";
import { findLocal } from "./locate.ts";
import { type KustomizeOptions, readOptions } from "./options.ts";
import { readObjects, withOrigins } from "./output.ts";
import { parseRemoteBase, refusePassword } from "./remote.ts";

// Remote bases lie beside it. No message is likely to hold this name for another reason.
const OWN_FOLDER = "driftgate-source";

const GLOB = /[*?[]/;

/** One `kustomize build` over exactly the files that it reads, with the source's options already edited in. */
export async function planKustomize(context: SourceContext): Promise<RenderJob> {
  const options = readOptions(context.source);
  const copy = emptyCopy();
  const mount: Mount = { tree: context.tree, folder: OWN_FOLDER, show: (path) => path };
  const root = await readKustomization(copy, { mount, found: context.directory });
  const components = await chooseComponents(root.directory, options);
  const edited = within(root.shown, () =>
    applyOptions(root.value, { ...options, components }, (text) => context.expand(text)),
  );
  const local = await followRoot(context, copy, root, edited);
  const traced = withOrigins(copy, root, local);
  const text = rewriteKustomization(root, traced ?? local);
  if (text !== undefined) copy.edits.set(root.path, textFile(text));

  return {
    tool: "kustomize",
    args: ["build", pathInCopy(mount, context.directory.path)],
    files: jobFiles(copy),
    readOutput: (output) => readObjects(output, copy, root, traced !== undefined),
    explain: (message) => explainFailure(message, copy, OWN_FOLDER),
    mayVary: async () => false,
  };
}

/** The components that the options add. Like Argo CD, `ignoreMissingComponents` takes a glob or URL for a missing path. */
async function chooseComponents(from: Directory, options: KustomizeOptions): Promise<string[]> {
  const chosen = (options.components ?? []).map(async (component) => {
    refusePassword(component);
    if (options.ignoreMissingComponents) return (await findLocal(from, component)) ? [component] : [];
    if (parseRemoteBase(component) || !GLOB.test(component) || component.startsWith("/")) return [component];
    const matches = await expandGlob(from, "", component.split("/").filter(Boolean));
    return matches.length > 0 ? matches : [component];
  });
  return (await withinAsync("kustomize.components", Promise.all(chosen))).flat();
}

async function expandGlob(
  from: Directory,
  path: string,
  [step, ...rest]: readonly string[],
): Promise<string[]> {
  const found = await findLocal(from, path);
  if (step === undefined) return found ? [path] : [];
  if (found?.type !== "directory") return [];
  // As in `kustomize edit`, a wildcard passes over hidden names.
  const names = GLOB.test(step)
    ? [...from.mount.tree.list(found.id).keys()]
        .filter((name) => step.startsWith(".") || !name.startsWith("."))
        .filter(compileGlob(step, { braces: false, negation: "^" }))
        .sort(compareText)
    : [step];
  return (await Promise.all(names.map((name) => expandGlob(from, joinPath(path, name), rest)))).flat();
}
