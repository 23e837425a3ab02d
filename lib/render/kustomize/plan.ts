import { within } from "../../base/failure.ts";
import { type RenderJob, type SourceContext, textFile } from "../renderer/job.ts";
import { chooseComponents } from "./components.ts";
import { emptyCopy, jobFiles, type Mount, pathInCopy } from "./copy.ts";
import { applyOptions } from "./edit.ts";
import { explainFailure } from "./explain.ts";
import { followRoot } from "./follow.ts";
import { readKustomization, rewriteKustomization } from "./kustomization.ts";
import { readOptions } from "./options.ts";
import { readObjects, withOrigins } from "./output.ts";

// Remote bases lie beside it. No message is likely to hold this name for another reason.
const OWN_FOLDER = "driftgate-source";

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
