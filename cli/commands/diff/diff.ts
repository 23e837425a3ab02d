import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { manifestsInText } from "../../../lib/argo/resources.ts";
import { invalidInput } from "../../../lib/base/failure.ts";
import { at, compareText, isList, type Json, stringifyJson } from "../../../lib/base/json.ts";
import { type ManifestInFile, toManifests } from "../../../lib/kube/manifest.ts";
import { diffManifests } from "../../../lib/plan/manifests/diff.ts";
import type { Resource } from "../../../lib/plan/model/resource.ts";
import { resourcesMarkdown } from "../../../lib/views/plan/markdown.ts";
import { resourcesText } from "../../../lib/views/plan/text.ts";
import { readCrds, readText } from "../../input/read-text.ts";
import { EXIT_FINDINGS } from "../../output/exit-codes.ts";
import { usesColour, warn } from "../../output/output.ts";

const VIEWS = {
  text: (resources: readonly Resource[]) => resourcesText(resources, { colour: usesColour() }),
  json: (resources: readonly Resource[]) => stringifyJson({ resources }),
  markdown: (resources: readonly Resource[]) => resourcesMarkdown(resources),
};

type Options = { crd?: string[]; namespace?: string; output: keyof typeof VIEWS };

const MANIFEST_FILE = /\.(?:ya?ml|json)$/;

export async function diff(oldPath: string, newPath: string, options: Options): Promise<void> {
  if ([oldPath, newPath, ...(options.crd ?? [])].filter((path) => path === "-").length > 1)
    throw invalidInput("only one input can be stdin");
  const [old, next] = [readManifestsAt(oldPath), readManifestsAt(newPath)];
  if (old.length + next.length === 0)
    throw invalidInput(`neither ${oldPath} nor ${newPath} holds a manifest`);

  const { namespace } = options;
  const resources = await diffManifests(old, next, { crds: readCrds(options.crd), namespace, warn });
  process.stdout.write(`${VIEWS[options.output](resources).trimEnd()}\n`);
  if (resources.some(({ action }) => action !== "same")) process.exitCode = EXIT_FINDINGS;
}

/** A folder may hold other YAML and JSON, such as a chart's values. A file that is named must hold only objects. */
function readManifestsAt(path: string): ManifestInFile[] {
  if (path === "-" || !isFolder(path)) return readFile(path, () => true);
  return filesIn(path).flatMap((file) => readFile(file, looksLikeObject));
}

function looksLikeObject(value: Json): boolean {
  const has = (field: string) => at(value, field) !== undefined;
  const isKustomization = `${at(value, "apiVersion")}`.startsWith("kustomize.config.k8s.io/");
  return !isKustomization && (has("kind") || (has("apiVersion") && has("metadata")));
}

function isFolder(path: string): boolean {
  // A link to itself makes `statSync` throw.
  return existsSync(path) && statSync(path).isDirectory();
}

/** Hidden entries are left out. Links are followed, and each folder is read once, which ends a loop. */
function filesIn(folder: string, visited = new Set<string>()): string[] {
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .sort((a, b) => compareText(a.name, b.name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory() || (entry.isSymbolicLink() && isFolder(path))) return filesIn(path, visited);
      return MANIFEST_FILE.test(entry.name) ? path : [];
    });
}

function readFile(file: string, counts: (value: Json) => boolean): ManifestInFile[] {
  return manifestsInText(readText(file), file, (document) =>
    (isList(document) ? document : [document]).filter(counts).flatMap(toManifests),
  );
}
