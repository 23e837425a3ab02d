import { invalidInput } from "../base/failure.ts";
import { joinPath, type Tree, type TreeEntry } from "./tree.ts";

// A few Git trees that name each other many times describe billions of paths.
const MAX_STEPS = 500_000;

/** The files that differ between two trees whose directories' ids stand for their content, as Git's do. */
export function changedFiles(base: Tree, head: Tree): string[] {
  const changed: string[] = [];
  const listing = (tree: Tree, entry: TreeEntry | undefined) =>
    entry?.type === "directory" ? tree.list(entry.id) : new Map<string, TreeEntry>();
  const ahead: [string, TreeEntry | undefined, TreeEntry | undefined][] = [
    ["", { type: "directory", id: base.root }, { type: "directory", id: head.root }],
  ];
  for (const [path, old, next] of ahead) {
    if (ahead.length > MAX_STEPS) throw invalidInput(`the change touches over ${MAX_STEPS} paths`);
    if ([old, next].some((entry) => entry && entry.type !== "directory")) changed.push(path);
    const [before, after] = [listing(base, old), listing(head, next)];
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const [a, b] = [before.get(name), after.get(name)];
      if (a?.id !== b?.id || a?.type !== b?.type) ahead.push([joinPath(path, name), a, b]);
    }
  }
  return changed.sort();
}
