import { invalidInput } from "../../base/failure.ts";
import { spendSteps } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";
import { compareNumbers, compareVersions, parseVersion, type SemanticVersion } from "./version.ts";

// The constraints of Masterminds/semver. npm's differ: they lack `!=` and commas, and treat prereleases otherwise.

/** `given` counts the numbers before the first that is missing or a wildcard. In `bound` the others are 0. */
type Term = { readonly operator: string; readonly bound: SemanticVersion; readonly given: number };

const MAX_CONSTRAINT_LENGTH = 512;
const TERM =
  /^(!=|[<>]=?|=[<>]?|~>?|\^|)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-[\dA-Za-z.-]+)?(?:\+[\dA-Za-z.-]+)?$/;

function parseTerm(text: string): Term {
  const [, operator = "", numbers, prerelease = ""] = TERM.exec(text) ?? [];
  if (numbers === undefined) throw invalidInput("improper constraint");
  const known = numbers.replace(/[xX*].*/, "").match(/\d+/g) ?? [];
  return { operator, bound: parseVersion((known.join(".") || "0") + prerelease), given: known.length };
}

function parseTerms(text: string): Term[] {
  return text
    .trim()
    .replace(/([^\s,]+)\s+-\s+([^\s,]+)/g, ">=$1 <=$2")
    .replace(/([<>=~^])\s+/g, "$1")
    .split(/\s*,\s*|\s+/)
    .map(parseTerm);
}

function holds(version: SemanticVersion, { operator, bound, given }: Term): boolean {
  const order = compareVersions(version, bound);
  const orderOfFirst = (count: number) => compareNumbers(version, bound, count);
  const withinTilde = () => {
    const isUnbounded = given % 3 === 0 && bound.parts.numbers.every((number) => number === 0n);
    return order >= 0 && (isUnbounded || orderOfFirst(Math.min(given, 2)) === 0);
  };
  switch (operator) {
    case "<":
      return order < 0;
    case ">=":
    case "=>":
      return order >= 0;
    case ">":
      return (given % 3 === 0 ? order : orderOfFirst(given)) > 0;
    case "<=":
    case "=<":
      return (given === 3 ? order : orderOfFirst(given || 2)) <= 0;
    case "!=":
      if (given % 3 === 0) return order !== 0;
      return (
        orderOfFirst(given) !== 0 || (given === 2 && version.parts.prerelease !== bound.parts.prerelease)
      );
    case "~":
    case "~>":
      return withinTilde();
    case "^": {
      const upToFirstNonZero = bound.parts.numbers.findIndex((number) => number > 0n) + 1;
      return order >= 0 && orderOfFirst(upToFirstNonZero || given || 3) === 0;
    }
    default:
      return given === 3 ? order === 0 : withinTilde();
  }
}

/** A prerelease can satisfy only a `||` alternative that itself names a prerelease. */
function satisfies(version: SemanticVersion, terms: readonly Term[]): boolean {
  const isEligible = !version.parts.prerelease || terms.some((term) => term.bound.parts.prerelease);
  return isEligible && terms.every((term) => holds(version, term));
}

export function semverCompare(constraint: string, text: string): boolean {
  if (constraint.length > MAX_CONSTRAINT_LENGTH) throw invalidInput("the constraint is too long");
  const alternatives = constraint.split("||").map(parseTerms);
  const version = parseVersion(text);
  return alternatives.some((terms) => satisfies(version, terms));
}

export const semverFunctions: Functions = {
  semver: fixed(["string"], parseVersion),
  semverCompare: fixed(["string", "string"], (constraint, text, context) => {
    spendSteps(context, 10 + 5 * constraint.length);
    return semverCompare(constraint, text);
  }),
};
