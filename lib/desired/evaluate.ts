import {
  type Application,
  isMultiSource,
  type Source,
  sourcePlace,
} from "../argo/application/application.ts";
import type { Target } from "../argo/application/revision.ts";
import { instanceName } from "../argo/application/variables.ts";
import { describeAssumed } from "../argo/installation/capabilities.ts";
import { argoNamespaceOf } from "../argo/installation/installation.ts";
import { keyedDigest } from "../base/digest.ts";
import { locate } from "../base/failure.ts";
import { expandOam, needsExpansion } from "../dataflow/oam/expand.ts";
import type { Catalog } from "../kube/catalog.ts";
import type { Manifest, ManifestInFile } from "../kube/manifest.ts";
import { contentOf, findInputs, readDirectory, type SourceInputs } from "../render/inputs.ts";
import { gather } from "../repository/refused-hosts.ts";
import { readWatched, type WatchedTree, watchTree } from "../repository/watch.ts";
import type { Checked } from "../service/state/records.ts";
import {
  combineSources,
  describeSchemaless,
  maskObjects,
  type Render,
  type RenderedObject,
} from "./objects/combine.ts";
import { describeUnstable, markUnstable } from "./objects/unstable.ts";
import { sourceContext, treeOf } from "./source-context.ts";
import type { Usage, Workshop } from "./workshop.ts";

export type Inputs = {
  /** With one spec and one environment, equal keys give equal manifests. Keyed, since a file's id is a hash of what may be secret. */
  readonly key: string;
  /** Undefined for a ref-only source: it gives no manifests, and is an input only by the files that others take from it. */
  readonly sources: readonly (SourceInputs | undefined)[];
  readonly watch: Checked["watch"];
  readonly renderers: Readonly<Record<string, string>>;
  readonly notes: readonly string[];
};

/** By source: its manifests, and those of a second render if the two might differ. */
export type SourceRenders = readonly (readonly ManifestInFile[][])[];

type Rendered = Render & {
  readonly masked: readonly RenderedObject[];
  readonly notes: readonly string[];
};

// Every run reads these for every application.
const MAX_WATCHED_PATHS = 64;
const MAX_NOTES = 20;

function eachSource<T, U>(
  { spec }: Application,
  items: readonly T[],
  work: (item: T) => Promise<U>,
): Promise<U[]> {
  return gather(
    items.map((item, index) =>
      work(item).catch((error) => {
        throw isMultiSource(spec) ? locate(sourcePlace(spec, index), error) : error;
      }),
    ),
  );
}

/** `watch` notes what lets a later run tell, from trees alone, that they are the same. */
export async function gatherInputs(
  application: Application,
  resolved: Resolved,
  workshop: Workshop,
  usage: Usage,
  { watch = true } = {},
): Promise<Inputs> {
  const watched = new Map<ResolvedSource, WatchedTree>();
  async function watchedTreeOf(source: ResolvedSource) {
    const tree = await treeOf(source, workshop);
    // A chart is watched by its version, so that it need not be downloaded to tell that it is the same.
    if (source.target.registry || !watch) return tree;
    const view = watched.get(source) ?? watchTree(tree);
    watched.set(source, view);
    return view.tree;
  }

  const renderers: Record<string, string> = {};
  const sources = await eachSource(application, resolved.sources, async (own) => {
    if (!own.source.path && !own.source.chart) return undefined;
    const context = await sourceContext(
      own,
      { application, resolved, usage, treeOf: watchedTreeOf },
      workshop,
    );
    const inputs = await findInputs(
      context,
      instanceName(application, argoNamespaceOf(workshop.fleet.registrations)),
    );
    if ("job" in inputs) {
      usage.tools.add(inputs.job.tool);
      renderers[inputs.job.tool] = await workshop.renderers.version(inputs.job.tool);
    }
    return inputs;
  });

  const paths = resolved.sources.map((source) => watched.get(source)?.paths() ?? []);
  const canWatch = watch && !usage.revision && paths.flat().length <= MAX_WATCHED_PATHS;
  return {
    key: keyedDigest(
      workshop.digestKey,
      sources.map((inputs) => inputs && contentOf(inputs)),
    ),
    sources,
    watch: canWatch ? { paths, key: await watchKeyOf(paths, resolved, workshop) } : undefined,
    renderers,
    notes: usage.capabilities
      ? describeAssumed(await workshop.capabilities(resolved.server, workshop.fleet))
      : [],
  };
}

export async function watchKeyOf(
  paths: readonly (readonly string[])[],
  { sources }: Resolved,
  workshop: Workshop,
): Promise<string> {
  const readings = sources.map(async (source, index) => {
    const watched = paths[index] ?? [];
    if (source.target.registry) return source.commit;
    // A ref to a chart's own repository is an error unless both are at one commit.
    const twins = sources.map(({ commit }) => commit === source.commit);
    return watched.length > 0 ? [twins, readWatched(await treeOf(source, workshop), watched)] : [];
  });
  return keyedDigest(workshop.digestKey, await gather(readings));
}

/** `knownFiles` held manifests at the last good revision. */
export async function renderSources(
  application: Application,
  inputs: Inputs,
  knownFiles: ReadonlySet<string>,
  workshop: Workshop,
): Promise<SourceRenders> {
  const renders = await eachSource(
    application,
    inputs.sources,
    async (source): Promise<ManifestInFile[][]> => {
      if (!source) return [[]];
      if (source.tool === "Directory") return [await readDirectory(source.tree, source.files, knownFiles)];
      return (await workshop.renderers.outputs(source.job)).map((output) =>
        source.job.readOutput(output ?? ""),
      );
    },
  );
  return renders.flat(2).some(needsExpansion) ? withOamExpanded(renders) : renders;
}

/** A Component that varies makes the source of its configuration vary, so then each source gets two renders. */
function withOamExpanded(renders: SourceRenders): SourceRenders {
  const turns = renders.some(({ length }) => length > 1) ? [0, -1] : [0];
  const expanded = turns.map((which) => expandOam(renders.map((each) => each.at(which) ?? [])));
  return renders.map((_, source) => expanded.map((sources) => sources[source] ?? []));
}

export function manifestsIn(renders: SourceRenders): Manifest[] {
  return renders.flatMap(([first = []]) => first.map(({ manifest }) => manifest));
}

/** `kindOf` tells which objects go into a namespace. */
export function combineRenders(
  application: Application,
  { inputs, renders, kindOf }: { inputs: Inputs; renders: SourceRenders; kindOf: Catalog },
  workshop: Workshop,
): Rendered {
  const combine = (which: 0 | -1) =>
    combineSources(
      renders.map((each) => each.at(which) ?? []),
      application.spec.destination?.namespace ?? "",
      kindOf,
    );

  const first = combine(0);
  let masked = maskObjects(first.objects, workshop.digestKey);
  if (renders.some(({ length }) => length > 1))
    masked = markUnstable(masked, maskObjects(combine(-1).objects, workshop.digestKey));
  return {
    ...first,
    masked,
    notes: [
      ...inputs.notes,
      ...inputs.sources.flatMap((source, index) => describeBarren(source, renders[index]?.[0])),
      ...masked.flatMap(describeUnstable),
      ...describeSchemaless(first.objects, kindOf),
    ].slice(0, MAX_NOTES),
  };
}

/** Argo CD may give such a directory to a plugin that it finds by discovery, and then "no changes" would be wrong. */
function describeBarren(
  source: SourceInputs | undefined,
  manifests: readonly ManifestInFile[] = [],
): string[] {
  const [file] = source?.tool === "Directory" && manifests.length === 0 ? source.files : [];
  return file
    ? [
        `${file.path} is no manifest, nor is any file beside it; if Argo CD renders them with a plugin, their changes are not seen`,
      ]
    : [];
}

export type ResolvedSource = { readonly source: Source; readonly target: Target; readonly commit: string };

export type Resolved = { readonly server: string; readonly sources: readonly ResolvedSource[] };
