import * as z from "zod";
import { invalidInput } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import type { ForgeBranch, ForgeRepository } from "./remote-inputs.ts";
import { isSettled, type Matcher, type SpecStage, toMatcher } from "./remote-spec.ts";

const filtersShape = z.lazy(() => {
  const pattern = z.string().nullish();
  const paths = z.array(z.string()).nullish();
  const filter = z.object({
    repositoryMatch: pattern,
    labelMatch: pattern,
    branchMatch: pattern,
    pathsExist: paths,
    pathsDoNotExist: paths,
  });
  return z.object({ filters: z.array(filter).nullish() });
});

type Filter = {
  readonly name: Matcher;
  /** Even an empty pattern needs a label to match. */
  readonly label: Matcher | undefined;
  readonly branch: Matcher;
  readonly paths: readonly { readonly segments: readonly string[]; readonly exists: boolean }[];
};

/**
 * A row must pass one repository filter and one branch filter, if the spec has any of that kind. A branch filter may
 * also test the repository.
 */
export type ScmFilters = { readonly repository: readonly Filter[]; readonly branch: readonly Filter[] };

const isSet = <T>(value: T | null | undefined): value is T => value !== null && value !== undefined;

export function readFilters(spec: JsonObject, stage: SpecStage): ScmFilters {
  const filters = { repository: [] as Filter[], branch: [] as Filter[] };
  for (const [index, given] of (validate(filtersShape, spec).filters ?? []).entries()) {
    const place = `filters[${index}]`;
    const paths = (field: "pathsExist" | "pathsDoNotExist") =>
      (given[field] ?? []).map((path) => ({
        segments: isSettled(path, stage) ? toSegments(path, `${place}.${field}`) : [],
        exists: field === "pathsExist",
      }));
    const filter = {
      name: toMatcher(given.repositoryMatch, `${place}.repositoryMatch`, stage),
      label: isSet(given.labelMatch) ? toMatcher(given.labelMatch, `${place}.labelMatch`, stage) : undefined,
      branch: toMatcher(given.branchMatch, `${place}.branchMatch`, stage),
      paths: [...paths("pathsExist"), ...paths("pathsDoNotExist")],
    };
    if ([given.branchMatch, given.pathsExist, given.pathsDoNotExist].some(isSet)) filters.branch.push(filter);
    else if ([given.repositoryMatch, given.labelMatch].some(isSet)) filters.repository.push(filter);
  }
  return filters;
}

function toSegments(path: string, field: string): string[] {
  const segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  if (segments.includes("..")) throw invalidInput(`${field}: ${JSON.stringify(path)} must not contain ..`);
  return segments;
}

/**
 * The filters that a repository can still pass, by its name alone or with its labels too.
 * Undefined if it is ruled out, which saves the requests for its branches.
 */
export function narrow(
  filters: ScmFilters,
  name: string,
  labels?: readonly string[],
): ScmFilters | undefined {
  const fits = (filter: Filter) =>
    filter.name(name) && (!labels || !filter.label || labels.some(filter.label));
  const repository = filters.repository.filter(fits);
  const branch = filters.branch.filter(fits);
  const ruledOut =
    (filters.repository.length > 0 && repository.length === 0) ||
    (filters.branch.length > 0 && branch.length === 0);
  return ruledOut ? undefined : { repository, branch };
}

/** `filters` are those that `narrow` left for this repository. */
export async function acceptsBranch(
  filters: ScmFilters,
  repository: ForgeRepository,
  branch: ForgeBranch,
): Promise<boolean> {
  for (const filter of filters.branch) {
    if (filter.branch(branch.name) && (await hasPaths(filter, repository, branch))) return true;
  }
  return filters.branch.length === 0;
}

async function hasPaths(
  { paths }: Filter,
  repository: ForgeRepository,
  { commit }: ForgeBranch,
): Promise<boolean> {
  for (const { segments, exists } of paths) {
    const found = segments.length === 0 || (await repository.hasPath(commit, segments));
    if (found !== exists) return false;
  }
  return true;
}
