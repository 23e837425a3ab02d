import { withinAsync } from "../../base/failure.ts";
import { compileGlob } from "../../base/glob.ts";
import { compareText } from "../../base/json.ts";
import { joinPath } from "../../repository/tree.ts";
import type { Directory } from "./copy.ts";
import { findLocal } from "./locate.ts";
import type { KustomizeOptions } from "./options.ts";
import { parseRemoteBase, refusePassword } from "./remote.ts";

const GLOB = /[*?[]/;

/** The components that the options add. Like Argo CD, `ignoreMissingComponents` takes a glob or URL for a missing path. */
export async function chooseComponents(from: Directory, options: KustomizeOptions): Promise<string[]> {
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
