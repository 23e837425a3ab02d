import { Failure, invalidInput, unlessFailing } from "../../../base/failure.ts";
import { compileGlob, type GlobDialect } from "../../../base/glob.ts";
import { compareText } from "../../../base/json.ts";
import { submoduleFailure, type Tree, walkTree } from "../../../repository/tree.ts";
import type { SetController } from "../../installation/parameters.ts";
import type { Matcher } from "./remote-spec.ts";

type PathRule = { readonly path: string; readonly exclude?: boolean | null };

/** A path counts if an entry includes it and none excludes it, in whatever order. */
function compileRules(rules: readonly PathRule[], compile: (pattern: string) => Matcher): Matcher {
  const matchers = (excluding: boolean) =>
    rules.filter(({ exclude }) => !!exclude === excluding).map(({ path }) => compile(path));
  const includes = matchers(false);
  const excludes = matchers(true);
  return (path) => includes.some((matches) => matches(path)) && !excludes.some((matches) => matches(path));
}

/** For Go and for Git, a malformed pattern matches nothing. */
function globOrNothing(pattern: string, dialect: GlobDialect): Matcher {
  return unlessFailing(() => compileGlob(pattern, dialect)) ?? (() => false);
}

/** Go's `path.Match`: nothing crosses a slash. */
function directoryPattern(pattern: string): Matcher {
  const segments = pattern
    .split(/\/(?![^[]*\])/)
    .map((segment) => globOrNothing(segment, { braces: false, negation: "^" }));
  return (path) => {
    const names = path.split("/");
    return names.length === segments.length && names.every((name, index) => segments[index]?.(name));
  };
}

/** A pathspec, as `git ls-files` reads it: `*` crosses slashes, and a plain directory stands for all below it. */
function filePattern(written: string): Matcher {
  if (written.startsWith(":"))
    throw new Failure("unsupported", `${JSON.stringify(written)}: pathspec magic is not supported`);
  const steps: string[] = [];
  for (const step of written.split("/")) {
    if (step !== ".." && step !== "." && step !== "") steps.push(step);
    else if (written === "" || written.startsWith("/") || (step === ".." && !steps.pop())) {
      throw invalidInput(`the pattern ${JSON.stringify(written)} is empty, or lies outside the repository`);
    }
  }
  const pattern = steps.join("/");
  if (pattern === "") return () => true;
  if (written.endsWith("/")) return (path) => path.startsWith(`${pattern}/`);
  const [fixed = ""] = pattern.split(/[*?[\\]/, 1);
  const glob = globOrNothing(pattern, { braces: false, negation: "!^" });
  return (path) =>
    path.startsWith(fixed) && (path === pattern || path.startsWith(`${pattern}/`) || glob(path));
}

/** The new file globbing: nothing crosses a slash, but a segment that is `**` stands for any number of folders. */
function doubleStarPattern(written: string): Matcher {
  const segments = written.split("/").filter((segment) => segment !== "" && segment !== ".");
  const parts = segments.map((segment, index) => {
    const isLast = index === segments.length - 1;
    if (segment === "**") return isLast ? "**" : "{,**/}";
    return segment.replace(/\*+/g, "*") + (isLast ? "" : "/");
  });
  return globOrNothing(parts.join(""), { braces: true, negation: "!^", stopsAtSlash: true });
}

/** In the order of a walk. Dot directories, and all below them, are no candidates. */
export function matchingDirectories(tree: Tree, rules: readonly PathRule[]): string[] {
  const deepest = Math.max(...rules.map(({ path }) => path.split("/").length));
  const isHidden = (path: string) => /(?:^|\/)\./.test(path);
  const entries = walkTree(tree, tree.root, (path) => !isHidden(path) && path.split("/").length < deepest);
  const directories = entries.filter(
    ({ type, path }) => (type === "directory" || type === "submodule") && !isHidden(path),
  );
  // Without a submodule's content, the directories in it would read as gone.
  const unread = directories.find(({ type, path }) => type === "submodule" && mayMatchBelow(path, rules));
  if (unread) throw submoduleFailure(unread.path, unread.failure);
  return directories.map(({ path }) => path).filter(compileRules(rules, directoryPattern));
}

function mayMatchBelow(directory: string, rules: readonly PathRule[]): boolean {
  const depth = directory.split("/").length;
  return rules.some(({ path, exclude }) => {
    const steps = path.split("/");
    return !exclude && steps.length > depth && directoryPattern(steps.slice(0, depth).join("/"))(directory);
  });
}

/** Argo CD asks `git ls-files`, which does not look into submodules. With the new globbing, it searches a checkout. */
export function matchingFiles(
  tree: Tree,
  rules: readonly PathRule[],
  { hasNewGlobbing }: SetController = {},
): string[] {
  const files = walkTree(tree, tree.root, (_, { isSubmodule }) => hasNewGlobbing || !isSubmodule).filter(
    ({ type }) => type === "file" || type === "symlink",
  );
  return files
    .map(({ path }) => path)
    .filter(compileRules(rules, hasNewGlobbing ? doubleStarPattern : filePattern))
    .sort(compareText);
}
