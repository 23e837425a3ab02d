import * as z from "zod";
import { invalidInput, unlessFailing, within } from "../../../base/failure.ts";
import { compareText, type JsonObject } from "../../../base/json.ts";
import { mapBounded } from "../../../base/map-bounded.ts";
import { validate } from "../../../base/validate.ts";
import { normalize } from "../../../gotemplate/functions/argo.ts";
import {
  apiEndpoint,
  mayBeNamed,
  openForge,
  type Provider,
  pathOnForge,
  readProvider,
  webRoot,
} from "./forge-provider.ts";
import type { Generator, Row } from "./generator.ts";
import type { ForgeBranch, ForgeRepository, RepositoryQuery } from "./remote-inputs.ts";
import { isSettled, type SpecStage } from "./remote-spec.ts";
import { acceptsBranch, narrow, readFilters, type ScmFilters } from "./scm-filters.ts";

/** Forges punish bursts, and GitHub does so with a block of a minute or more. */
const CONCURRENT_READS = 8;

const OWNER_FIELD = { github: "organization", gitlab: "group", gitea: "owner" } as const;

const specShape = z.lazy(() => z.object({ cloneProtocol: z.string().nullish() }));

const optionsShape = z.lazy(() => {
  const text = z.string().nullish();
  const flag = z.boolean().nullish();
  return z.object({
    organization: text,
    group: text,
    owner: text,
    topic: text,
    allBranches: flag,
    excludeArchivedRepos: flag,
    includeArchivedRepos: flag,
    includeSubgroups: flag,
    includeSharedProjects: flag,
  });
});

type Scan = { readonly query: RepositoryQuery; readonly allBranches: boolean; readonly archived: boolean };

type Candidate = {
  readonly repository: ForgeRepository;
  readonly labels: readonly string[];
  readonly branch: ForgeBranch;
  readonly filters: ScmFilters;
};

export const scmProviderGenerator: Generator = {
  requeueSeconds: 1800,
  values: "rendered",

  check(spec) {
    readSpec(spec, "check");
  },

  endpoints(spec) {
    const provider = unlessFailing(() => readSpec(spec, "check").provider);
    const api = provider && apiEndpoint(provider);
    // The generated Applications clone from the web host, with credentials of their own.
    return api ? [api, { url: webRoot(provider).origin, secrets: [] }] : [];
  },

  concerns(spec, event, repositoryUrl) {
    const known = event === "push" ? unlessFailing(() => readSpec(spec, "check")) : undefined;
    const path = known && pathOnForge(known.provider, repositoryUrl);
    if (!path) return false;
    const { owner, includeSubgroups } = known.scan.query;
    const parents = path.map((_, length) => path.slice(0, length));
    return (includeSubgroups ? parents : parents.slice(-1)).some((parent) =>
      mayBeNamed(known.provider, parent, owner),
    );
  },

  async generate(spec, { inputs }) {
    const { provider, scan, filters, protocol } = readSpec(spec, "run");
    const repositories = (await (await openForge(provider, inputs)).repositories(scan.query))
      .filter(({ archived }) => scan.archived || !archived)
      .sort((a, b) => compareText(a.organization, b.organization) || compareText(a.name, b.name));
    const candidates = (
      await mapBounded(repositories, CONCURRENT_READS, (each) => candidatesIn(each, scan, filters))
    ).flat();
    const accepted = await mapBounded(candidates, CONCURRENT_READS, (each) =>
      acceptsBranch(each.filters, each.repository, each.branch),
    );
    return candidates.filter((_, index) => accepted[index]).map((each) => toRow(each, protocol));
  },
};

function readSpec(spec: JsonObject, stage: SpecStage) {
  const provider = readProvider(spec, stage);
  const protocol = validate(specShape, spec).cloneProtocol || "ssh";
  if (protocol !== "ssh" && protocol !== "https" && isSettled(protocol, stage)) {
    throw invalidInput(`cloneProtocol: expected ssh or https, not ${JSON.stringify(protocol)}`);
  }
  return {
    provider,
    scan: within(provider.kind, () => readScan(provider)),
    filters: readFilters(spec, stage),
    protocol: protocol === "https" ? "https" : "ssh",
  } as const;
}

function readScan({ kind, block }: Provider): Scan {
  const options = validate(optionsShape, block);
  const owner = options[OWNER_FIELD[kind]];
  if (!owner) throw invalidInput(`${OWNER_FIELD[kind]} is required`);
  const allBranches = options.allBranches ?? false;
  if (kind !== "gitlab") return { query: { owner }, allBranches, archived: !options.excludeArchivedRepos };
  const query = {
    owner,
    includeSubgroups: options.includeSubgroups ?? false,
    includeShared: options.includeSharedProjects ?? true,
    ...(options.topic && { topic: options.topic }),
  };
  return { query, allBranches, archived: options.includeArchivedRepos ?? false };
}

async function candidatesIn(repository: ForgeRepository, scan: Scan, all: ScmFilters): Promise<Candidate[]> {
  if (!narrow(all, repository.name)) return [];
  const labels = await repository.labels();
  const filters = narrow(all, repository.name, labels);
  if (!filters) return [];
  const branches = scan.allBranches ? await repository.branches() : [await repository.defaultBranch()];
  return branches
    .filter((branch) => branch !== undefined)
    .sort((a, b) => compareText(a.name, b.name))
    .map((branch) => ({ repository, labels, branch, filters }));
}

function toRow({ repository, labels, branch }: Candidate, protocol: "ssh" | "https"): Row {
  return {
    organization: repository.organization,
    repository: repository.name,
    repository_id: String(repository.id),
    url: repository.cloneUrls[protocol],
    branch: branch.name,
    branchNormalized: normalize(branch.name),
    sha: branch.commit,
    short_sha: branch.commit.slice(0, 8),
    short_sha_7: branch.commit.slice(0, 7),
    labels: labels.join(","),
  };
}
