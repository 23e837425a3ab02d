import { Fault, Opaque } from "../runtime/values.ts";
import { isA, isBool, isText, type Overload, order, orderings, overload } from "./overload.ts";

const NUMBER = /^(?:0|[1-9]\d{0,18})$/;
const DIGITS = /^\d+$/;
const WORD = /^[\dA-Za-z-]+$/;
const PARTS = /^([^-+]*)(?:-([^+]*))?(?:\+(.*))?$/;

class Version extends Opaque {
  readonly numbers: readonly string[];
  readonly prerelease: readonly string[];

  constructor(numbers: readonly string[], prerelease: readonly string[]) {
    super("kubernetes.Semver", `${numbers}-${prerelease}`);
    this.numbers = numbers;
    this.prerelease = prerelease;
  }
}

const isVersion = isA(Version);

/** `isLenient` allows `v1.02`. */
function parseVersion(text: string, isLenient: boolean): Version | Fault {
  const [, core = "", tail, build] = PARTS.exec(isLenient ? text.replace(/^v/, "") : text) ?? [];
  const numbers = core.split(".").map((part) => (isLenient ? part.replace(/^0+(?=\d)/, "") : part));
  while (isLenient && numbers.length < 3 && tail === undefined && build === undefined) numbers.push("0");
  const prerelease = tail?.split(".") ?? [];
  const isValid =
    numbers.length === 3 &&
    numbers.every((part) => NUMBER.test(part)) &&
    prerelease.every((part) => (DIGITS.test(part) ? NUMBER : WORD).test(part)) &&
    (build?.split(".") ?? []).every((part) => WORD.test(part));
  return isValid ? new Version(numbers, prerelease) : new Fault("a text is no semantic version");
}

/** A number comes before a word, and a list before a longer one that starts with it. */
function compareParts(a: readonly string[], b: readonly string[]): number {
  for (const [i, left] of a.entries()) {
    const right = b[i];
    if (right === undefined) return 1;
    if (left === right) continue;
    if (DIGITS.test(left) !== DIGITS.test(right)) return DIGITS.test(left) ? -1 : 1;
    return DIGITS.test(left) ? order(BigInt(left), BigInt(right)) : order(left, right);
  }
  return a.length < b.length ? -1 : 0;
}

function compareVersions(a: Version, b: Version): number {
  const rank = ({ prerelease }: Version) => (prerelease.length === 0 ? 1 : 0);
  return compareParts(a.numbers, b.numbers) || rank(a) - rank(b) || compareParts(a.prerelease, b.prerelease);
}

export const VERSIONS: readonly Overload[] = [
  overload("semver", [isText], ([text]) => parseVersion(text, false)),
  overload("semver", [isText, isBool], ([text, isLenient]) => parseVersion(text, isLenient)),
  overload("isSemver", [isText], ([text]) => parseVersion(text, false) instanceof Version),
  overload(
    "isSemver",
    [isText, isBool],
    ([text, isLenient]) => parseVersion(text, isLenient) instanceof Version,
  ),
  ...[".major", ".minor", ".patch"].map((name, i) =>
    overload(name, [isVersion], ([{ numbers }]) => BigInt(numbers[i] ?? 0)),
  ),
  ...orderings(isVersion, compareVersions),
];
