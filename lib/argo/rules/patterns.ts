// The patterns of projects and of `argocd-cm`. As in Argo CD, one that is malformed matches nothing.

import { RE2JS } from "re2js";
import { remember } from "../../base/concurrency.ts";
import { Failure, unlessFailing } from "../../base/failure.ts";
import { compileGlob, type GlobDialect } from "../../base/glob.ts";

type Matcher = (pattern: string | null | undefined, text: string) => boolean;

// A worker lives long, and patterns come from repositories.
const MAX_COMPILED = 10_000;

function matcherFor(dialect: GlobDialect): Matcher {
  const compiled = new Map<string, (text: string) => boolean>();
  return (pattern, text) => {
    if (compiled.size > MAX_COMPILED) compiled.clear();
    const glob = pattern ?? "";
    const compile = () => unlessFailing(() => compileGlob(glob, dialect)) ?? (() => false);
    return remember(compiled, glob, compile)(text);
  };
}

/** For names, namespaces, servers and API groups. */
export const matchesGlob = matcherFor({ braces: true, negation: "!" });

/** For `sourceRepos`, where `*` stays within one segment of the path. Argo CD escapes braces there. */
export const matchesUrlGlob = matcherFor({ braces: false, negation: "!", stopsAtSlash: true });

/** For a project's lists of kinds, which have the syntax of Go's `filepath.Match`. */
export const matchesKindGlob = matcherFor({ braces: false, negation: "^", stopsAtSlash: true });

/** For `sourceNamespaces`, where a pattern between slashes is a regular expression. */
export function matchesGlobOrRegex(pattern: string, text: string): boolean {
  if (!/^\/.*\/$/s.test(pattern)) return matchesGlob(pattern, text);
  try {
    return RE2JS.compile(pattern.slice(1, -1)).matcher(text).find();
  } catch {
    // Argo CD's engine also has look-around, which RE2 lacks.
    throw new Failure("unsupported", `driftgate cannot read the regular expression ${pattern}`);
  }
}

/** Splits off the `!` that turns a pattern into a denial. */
export function readNegation(pattern: string | null | undefined): { isDenial: boolean; glob: string } {
  const isDenial = !!pattern?.startsWith("!");
  return { isDenial, glob: (pattern ?? "").slice(isDenial ? 1 : 0) };
}
