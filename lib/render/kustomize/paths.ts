import { invalidInput } from "../../base/failure.ts";

/** Joins as Kustomize does: `..` is applied to the text, before any symlink. Undefined if that leaves the root. */
export function cleanPath(directory: string, path: string): string | undefined {
  const steps: string[] = [];
  for (const step of `${directory}/${path}`.split("/")) {
    if (step === "..") {
      if (steps.pop() === undefined) return undefined;
    } else if (step !== "" && step !== ".") steps.push(step);
  }
  return steps.join("/");
}

/** The path from the repository's root that `reference` means in `directory`. */
export function localPath(directory: string, reference: string, shown = reference): string {
  if (/^(?:\/|(?:git::)?file:\/\/)/i.test(reference)) {
    throw invalidInput(`${shown} is absolute; give it relative to the kustomization`);
  }
  const path = cleanPath(directory, reference);
  if (path === undefined) throw invalidInput(`${shown} leads outside the repository`);
  return path;
}

export function isBelow(path: string, directory: string): boolean {
  return directory === "" || path.startsWith(`${directory}/`);
}

/** Always starts with a dot, so that Kustomize cannot take it for a URL. */
export function relativePath(from: string, to: string): string {
  const here = from.split("/");
  const there = to.split("/");
  let shared = 0;
  while (shared < here.length && here[shared] === there[shared]) shared++;
  return [".", ...here.slice(shared).map(() => ".."), ...there.slice(shared)].join("/");
}
