import { invalidInput } from "../../base/failure.ts";
import { compareText, own } from "../../base/json.ts";
import { fixed } from "../runtime/signature.ts";
import { type GoFunction, GoObject, TypedInteger, type Value, wrongType } from "../runtime/values.ts";

type Numbers = readonly [major: bigint, minor: bigint, patch: bigint];
type Parts = { readonly numbers: Numbers; readonly prerelease: string; readonly metadata: string };

const MAX_VERSION_LENGTH = 256;
const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([^+]+))?(?:\+(.+))?$/;
const IDENTIFIERS = /^(?:[\da-z-]+(?:\.[\da-z-]+)*)?$/i;

function spell({ numbers, prerelease, metadata }: Parts): string {
  return numbers.join(".") + (prerelease && `-${prerelease}`) + (metadata && `+${metadata}`);
}

function invalidVersion(): Error {
  return invalidInput("invalid semantic version");
}

/** What `semver` returns: a pointer. Its `Inc` and `Set` methods return plain structs. */
export class SemanticVersion extends GoObject {
  readonly type: string;
  readonly kind: "ptr" | "struct";
  readonly parts: Parts;
  readonly original: string;

  constructor(parts: Parts, original: string, kind: "ptr" | "struct") {
    super();
    const { numbers, prerelease, metadata } = parts;
    const wellSpelled =
      original.length <= MAX_VERSION_LENGTH && IDENTIFIERS.test(prerelease) && IDENTIFIERS.test(metadata);
    const hasLeadingZero = /(?:^|\.)0\d+(?:\.|$)/.test(prerelease);
    if (!wellSpelled || hasLeadingZero || numbers.some((number) => number >= 2n ** 64n))
      throw invalidVersion();
    this.type = kind === "ptr" ? "*semver.Version" : "semver.Version";
    this.kind = kind;
    this.parts = parts;
    this.original = original;
  }

  toString(): string {
    return spell(this.parts);
  }

  marshal(): Value {
    return this.toString();
  }

  override method(name: string): GoFunction | undefined {
    return own(METHODS, name)?.(this);
  }
}

/** Lenient: a `v`, leading zeros, and a missing minor or patch are all right. */
export function parseVersion(text: string): SemanticVersion {
  const match = text.length <= MAX_VERSION_LENGTH ? VERSION.exec(text) : null;
  const [, major, minor = "0", patch = "0", prerelease = "", metadata = ""] = match ?? [];
  if (major === undefined) throw invalidVersion();
  return new SemanticVersion(
    { numbers: [BigInt(major), BigInt(minor), BigInt(patch)], prerelease, metadata },
    text,
    "ptr",
  );
}

/** Compares the first `count` of major, minor and patch. */
export function compareNumbers(a: SemanticVersion, b: SemanticVersion, count: number): number {
  const differences = a.parts.numbers.slice(0, count).map((number, i) => number - (b.parts.numbers[i] ?? 0n));
  return Math.sign(Number(differences.find((difference) => difference !== 0n) ?? 0n));
}

function compareIdentifiers(a: string, b: string): number {
  const aIsNumber = /^\d+$/.test(a);
  const bIsNumber = /^\d+$/.test(b);
  if (aIsNumber !== bIsNumber) return aIsNumber ? -1 : 1;
  return (aIsNumber ? a.length - b.length : 0) || compareText(a, b);
}

export function compareVersions(a: SemanticVersion, b: SemanticVersion): number {
  const byNumbers = compareNumbers(a, b, 3);
  const left = a.parts.prerelease;
  const right = b.parts.prerelease;
  if (byNumbers !== 0 || left === right) return byNumbers;
  if (left === "" || right === "") return left === "" ? 1 : -1;
  const others = right.split(".");
  const orders = left.split(".").map((identifier, i) => {
    const other = others[i];
    return other === undefined ? 1 : compareIdentifiers(identifier, other);
  });
  return Math.sign(orders.find((order) => order !== 0) ?? -1);
}

function changed(version: SemanticVersion, change: Partial<Parts>): SemanticVersion {
  const parts = { ...version.parts, ...change };
  return new SemanticVersion(parts, (version.original.startsWith("v") ? "v" : "") + spell(parts), "struct");
}

type Method = (version: SemanticVersion) => GoFunction;

function getter(read: (version: SemanticVersion) => Value): Method {
  return (version) => fixed([], () => read(version));
}

function increment(next: (numbers: Numbers, prerelease: string) => Numbers): Method {
  return getter((version) =>
    changed(version, {
      numbers: next(version.parts.numbers, version.parts.prerelease),
      prerelease: "",
      metadata: "",
    }),
  );
}

function comparison(judge: (order: number) => Value): Method {
  return (version) =>
    fixed(["any"], (other) => {
      if (!(other instanceof SemanticVersion)) throw wrongType("*semver.Version", other);
      return judge(compareVersions(version, other));
    });
}

const METHODS: Readonly<Record<string, Method>> = {
  Major: getter(({ parts }) => new TypedInteger(parts.numbers[0], "uint64")),
  Minor: getter(({ parts }) => new TypedInteger(parts.numbers[1], "uint64")),
  Patch: getter(({ parts }) => new TypedInteger(parts.numbers[2], "uint64")),
  Prerelease: getter(({ parts }) => parts.prerelease),
  Metadata: getter(({ parts }) => parts.metadata),
  Original: getter(({ original }) => original),
  String: getter(String),
  IncMajor: increment(([major]) => [major + 1n, 0n, 0n]),
  IncMinor: increment(([major, minor]) => [major, minor + 1n, 0n]),
  // The release that a prerelease leads to is the next patch already.
  IncPatch: increment(([major, minor, patch], prerelease) => [major, minor, prerelease ? patch : patch + 1n]),
  SetPrerelease: (version) => fixed(["string"], (prerelease) => changed(version, { prerelease })),
  SetMetadata: (version) => fixed(["string"], (metadata) => changed(version, { metadata })),
  Compare: comparison(BigInt),
  Equal: comparison((order) => order === 0),
  LessThan: comparison((order) => order < 0),
  LessThanEqual: comparison((order) => order <= 0),
  GreaterThan: comparison((order) => order > 0),
  GreaterThanEqual: comparison((order) => order >= 0),
};
