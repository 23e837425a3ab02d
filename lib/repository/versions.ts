import { orElse } from "../gotemplate/runtime/context.ts";
import { semverCompare } from "../gotemplate/sprig/semver.ts";
import { compareVersions, parseVersion, type SemanticVersion } from "../gotemplate/sprig/version.ts";

// Argo CD, Helm and Sprig read ranges with one Go library, so the templates' `semverCompare` serves here too.

/** Undefined if `range` is none. */
function satisfies(version: string, range: string): boolean | undefined {
  return orElse(() => semverCompare(range, version), undefined);
}

function readVersion(text: string): SemanticVersion | undefined {
  return orElse(() => parseVersion(text), undefined);
}

/** A plain version such as `1.2` is a name, not a range. */
export function isRange(text: string): boolean {
  return !readVersion(text) && satisfies("0.0.0", text) !== undefined;
}

/** The name, as it is written, of the highest version in a range. Names that are no versions are skipped. */
export function highestVersion(range: string, names: Iterable<string>): string | undefined {
  // `v1.2` counts as 1.2.0, unless another name spells that out. Builds of one version keep their order.
  const isSpelledOut = ({ original }: SemanticVersion) => Number(/^v?\d+\.\d+\.\d/.test(original));
  return [...names]
    .flatMap((name) => readVersion(name) ?? [])
    .sort((a, b) => compareVersions(b, a) || isSpelledOut(b) - isSpelledOut(a))
    .find(({ original }) => satisfies(original, range))?.original;
}
