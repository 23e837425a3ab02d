import { helmFilesOf, type Source, sourcesOf } from "../../argo/application/application.ts";
import { targetOf } from "../../argo/application/revision.ts";
import { unlessFailing } from "../../base/failure.ts";
import { type Entry, hasSameSpec } from "./entry.ts";
import type { RepositoryChange } from "./ports.ts";

/** Whether a changed file is at or below one of the paths that `watchTree` noted. */
export function changesAny(looked: readonly string[], files: readonly string[]): boolean {
  const prefixes = looked.map((path) => (path.endsWith("/") ? path : `${path}/`));
  return files.some((file) => prefixes.some((prefix) => `/${file}/`.startsWith(prefix)));
}

/** For an application whose inputs cannot all be read: whether the change may concern it. When unsure, it does. */
export function isTouched(old: Entry, next: Entry, change: RepositoryChange): boolean {
  if (!hasSameSpec(old, next)) return true;
  const sources = sourcesOf(next.application.spec);
  const named = sourcesIn(next, change).flatMap((source) => [
    ...(source.path
      ? [source.path, ...helmFilesOf(source).map((file) => beside(source.path ?? "", file))]
      : []),
    ...sources
      .flatMap(helmFilesOf)
      .flatMap((file) =>
        source.ref && file.startsWith(`$${source.ref}/`) ? file.slice(source.ref.length + 1) : [],
      ),
  ]);
  return changesAny([...old.looked(), ...next.looked(), ...named.map(certainPart)], change.files);
}

export function readsChange(entry: Entry, change: RepositoryChange): boolean {
  return entry.looked().length > 0 || sourcesIn(entry, change).length > 0;
}

/** Its sources that read the branch which changes. */
export function sourcesIn(
  { application }: Pick<Entry, "application">,
  { follows }: Pick<RepositoryChange, "follows">,
): Source[] {
  return sourcesOf(application.spec).filter((source) => {
    const target = unlessFailing(() => targetOf(source));
    return !!target && follows(target);
  });
}

function beside(directory: string, file: string): string {
  return file.startsWith("/") ? file : `${directory}/${file}`;
}

/** From the root, up to the first step that a glob or a variable leaves open. */
function certainPart(path: string): string {
  const steps: string[] = [];
  for (const step of path.split("/")) {
    if (/[*?[{$]/.test(step)) break;
    if (step === "..") steps.pop();
    else if (step !== "" && step !== ".") steps.push(step);
  }
  return `/${steps.join("/")}`;
}
