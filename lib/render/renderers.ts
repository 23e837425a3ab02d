import type { Source } from "../argo/application/application.ts";
import { holdsOnlyZeros, KUSTOMIZATIONS, type Tool } from "../argo/application/source-type.ts";
import { Failure, invalidInput } from "../base/failure.ts";
import { lookUp } from "../repository/tree.ts";
import { directoryRenderer } from "./directory/renderer.ts";
import { planHelm } from "./helm/plan.ts";
import { planKustomize } from "./kustomize/plan.ts";
import { withOverrides } from "./overrides.ts";
import type { SourceContext } from "./renderer/job.ts";
import { type PreparedSource, prepareJob, type Renderer } from "./renderer/renderer.ts";

// Asking by name leaves the directory's other files out of a kustomization's inputs.
const hasKustomization = (directory: ReadonlyMap<string, unknown>) =>
  KUSTOMIZATIONS.some((name) => directory.has(name));

/** For a source without options, the first renderer that detects it counts. */
const RENDERERS: readonly Renderer[] = [
  {
    tool: "Helm",
    isConfigured: ({ helm }) => !holdsOnlyZeros(helm),
    detects: ({ chart }, directory) =>
      !!chart ||
      (!hasKustomization(directory) && [...directory.keys()].some((name) => name.endsWith("Chart.yaml"))),
    prepare: async (context) => prepareJob(await planHelm(context)),
  },
  {
    tool: "Kustomize",
    isConfigured: ({ kustomize }) => !holdsOnlyZeros(kustomize),
    detects: (_, directory) => hasKustomization(directory),
    prepare: async (context) => prepareJob(await planKustomize(context)),
  },
  directoryRenderer,
  {
    tool: "Plugin",
    isConfigured: ({ plugin }) => !!plugin,
    detects: () => false,
    prepare: () => Promise.reject(new Failure("unsupported", "config management plugins are not supported")),
  },
];

export function chooseRenderer(source: Source, directory: ReadonlyMap<string, unknown>): Renderer {
  const [configured, other] = RENDERERS.filter((renderer) => renderer.isConfigured(source));
  if (configured && other)
    throw new Failure("invalid-spec", `has options for both ${configured.tool} and ${other.tool}; keep one`);
  return configured ?? RENDERERS.find((renderer) => renderer.detects(source, directory)) ?? directoryRenderer;
}

/** Chooses a source's renderer and finds its inputs. `instance` is the application's name in `.argocd-source-NAME.yaml`. */
export async function prepareSource(
  context: Omit<SourceContext, "directory">,
  instance: string,
): Promise<PreparedSource & { readonly tool: Tool }> {
  const { tree, source: written } = context;
  const directory = await lookUp(tree, written.chart ? "" : (written.path ?? ""));
  if (!directory) throw invalidInput(`path ${written.path} does not exist in ${written.repoURL}`);
  if (directory.type !== "directory") throw invalidInput(`path ${written.path} is a file, not a directory`);
  const source = await withOverrides(written, instance, tree, directory);
  const { tool, prepare } = chooseRenderer(source, tree.list(directory.id));
  return { tool, ...(await prepare({ ...context, source, directory })) };
}
