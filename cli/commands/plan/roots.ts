import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { WorkingChange } from "../../../lib/adapters/checkout/working-change.ts";
import { mayDefineApplications } from "../../../lib/argo/application/application.ts";
import { type Resource, readManifests, toResource } from "../../../lib/argo/resources.ts";
import { remember } from "../../../lib/base/concurrency.ts";
import { attempt, Failure, invalidInput, within } from "../../../lib/base/failure.ts";
import { compileGlob } from "../../../lib/base/glob.ts";
import { at } from "../../../lib/base/json.ts";
import { describeDefinition } from "../../../lib/desired/fleet/fleet.ts";
import { decodeText } from "../../../lib/kube/yaml/text.ts";
import type { Root } from "../../../lib/plan/change/roots.ts";
import { readResourceFiles } from "../../input/resource-files.ts";

export type FoundRoots = {
  readonly roots: readonly Root[];
  /** By file: why what looks like an Application there is none. It may be a patch, or a template. */
  readonly broken: ReadonlyMap<string, string>;
};

/** The Applications and sets in a checkout's files, on both sides. A `root` outside the checkout is the same on both. */
export async function findRoots(
  change: WorkingChange,
  { root = [], exclude = [] }: { root?: string[]; exclude?: string[] },
): Promise<{ base: FoundRoots; head: FoundRoots }> {
  const fromTop = (path: string) =>
    relative(change.folder, resolve(realpathSync("."), path))
      .split(sep)
      .join("/");
  const isOutside = (path: string) => /^\.\.(?:\/|$)/.test(fromTop(path)) || isAbsolute(fromTop(path));
  const given = readResourceFiles(root.filter(isOutside)).flatMap(({ resource }) => rootsIn(resource));
  const [isIncluded, isExcluded] = [root.filter((path) => !isOutside(path)), exclude].map((paths) => {
    const globs = paths
      .map(fromTop)
      .flatMap((path) => (path ? [path, `${path}/*`] : "*"))
      .map((glob) => compileGlob(glob));
    return (file: string) => globs.some((matches) => matches(file));
  });
  for (const path of root) {
    const isOnBase = change.base.entries.some((entry) => `${entry.path}/`.startsWith(`${fromTop(path)}/`));
    if (!/[*?[{]/.test(path) && !existsSync(path) && !isOnBase)
      throw invalidInput(`--root: ${path} does not exist`);
  }
  const candidates = await change.mentioning("argoproj.io/");
  const parsed = new Map<string, Promise<Root[] | Failure>>();

  async function search({ entries, tree }: WorkingChange["base"]): Promise<FoundRoots> {
    const templates = entries.flatMap(({ path }) =>
      /(?:^|\/)Chart\.yaml$/.test(path) ? path.replace(/Chart\.yaml$/, "templates/") : [],
    );
    const files = entries
      .filter(({ path, type }) => type === "file" && candidates.has(path) && /\.(?:ya?ml|json)$/.test(path))
      .filter(({ path }) => (root.length === 0 || isIncluded?.(path)) && !isExcluded?.(path))
      .filter(({ path }) => !templates.some((folder) => path.startsWith(folder)));
    const broken = new Map<string, string>();
    const found = await Promise.all(
      files.map(async ({ path, id }) => {
        const roots = await remember(parsed, `${id} ${path}`, () =>
          tree.read(id).then((bytes) => attempt(() => rootsInFile(bytes, path))),
        );
        if (!(roots instanceof Failure)) return roots;
        broken.set(path, roots.message);
        return [];
      }),
    );
    return { roots: [...given, ...found.flat()], broken };
  }
  const [base, head] = [await search(change.base), await search(change.head)];
  return {
    base,
    head: { ...head, broken: new Map([...head.broken, ...(await findMisspelt(change, base, head))]) },
  };
}

/** With a typo in its kind or apiVersion, an Application would read as removed. */
async function findMisspelt({ head: { entries, tree } }: WorkingChange, base: FoundRoots, head: FoundRoots) {
  const staying = new Set(head.roots.map(({ definition }) => describeDefinition(definition)));
  const gone = base.roots.filter(
    ({ definition, file }) => file && !staying.has(describeDefinition(definition)) && !head.broken.has(file),
  );
  const misspelt = new Map<string, string>();
  for (const { path, id } of entries.filter(
    (entry) => entry.type === "file" && gone.some(({ file }) => file === entry.path),
  )) {
    const bytes = await tree.read(id);
    const found = attempt(() => readManifests(decodeText(bytes, path), path));
    const twin =
      found instanceof Failure
        ? undefined
        : found.find(
            ({ manifest }) =>
              gone.some(
                ({ file, definition }) =>
                  file === path && definition.metadata.name === manifest.metadata.name,
              ) &&
              (at(manifest, "spec", "destination") ?? at(manifest, "spec", "generators")) &&
              !(
                manifest.apiVersion.startsWith("argoproj.io/") && /^Application(?:Set)?$/.test(manifest.kind)
              ),
          );
    if (found instanceof Failure) misspelt.set(path, found.message);
    if (twin) misspelt.set(path, `${twin.place}: its apiVersion or kind is no longer Argo CD's`);
  }
  return misspelt;
}

function rootsInFile(bytes: Uint8Array, file: string): Root[] {
  // A kustomization may name the kind too, as a patch's target.
  if (!mayDefineApplications(bytes) || /(?:^|\/)kustomization\.ya?ml$/.test(file)) return [];
  return readManifests(decodeText(bytes, file), file)
    .filter(({ manifest }) => manifest.apiVersion.startsWith("argoproj.io/"))
    .flatMap(({ place, manifest }) => rootsIn(within(place, () => toResource(manifest))))
    .map((found) => ({ ...found, file }));
}

function rootsIn(resource: Resource | undefined): Root[] {
  if (!resource || "registration" in resource) return [];
  return [{ definition: "set" in resource ? resource.set : resource.application }];
}
