import { spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";

function cleanPath(path: string, context: TemplateContext): string {
  spendSteps(context, path.length >> 2);
  const root = path.startsWith("/") ? "/" : "";
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "" || segment === ".") continue;
    if (segment === ".." && (root || (kept.length > 0 && kept.at(-1) !== ".."))) kept.pop();
    else kept.push(segment);
  }
  return root + kept.join("/") || ".";
}

const base = fixed(["string"], (path) => {
  let end = path.length;
  while (path[end - 1] === "/") end--;
  if (end === 0) return path === "" ? "." : "/";
  return path.slice(path.lastIndexOf("/", end - 1) + 1, end);
});
const dir = fixed(["string"], (path, context) =>
  cleanPath(path.slice(0, path.lastIndexOf("/") + 1), context),
);
const clean = fixed(["string"], cleanPath);
const ext = fixed(["string"], (path) => {
  const dot = path.lastIndexOf(".");
  return dot > path.lastIndexOf("/") ? path.slice(dot) : "";
});
const isAbs = fixed(["string"], (path) => path.startsWith("/"));

/** The `os` variants are those of Linux, wherever this runs. */
export const pathFunctions: Functions = {
  base,
  dir,
  clean,
  ext,
  isAbs,
  osBase: base,
  osDir: dir,
  osClean: clean,
  osExt: ext,
  osIsAbs: isAbs,
};
