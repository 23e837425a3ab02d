import pLimit from "p-limit";
import * as z from "zod";
import { compareText } from "../../base/json.ts";
import type { Capabilities } from "../../kube/catalog.ts";
import { type HttpReply, readReply } from "../http/client.ts";

/** Returns a reply whose status is 2xx or in `tolerated`. Throws on any other status. */
export type ReadPath = (
  path: readonly string[],
  options?: { readonly accept?: string; readonly tolerated?: readonly number[] },
) => Promise<HttpReply>;

type Resource = { readonly kind: string; readonly verbs?: readonly string[] | null };

/** `resources` is missing if the extension API server for this group is down. */
type Api = { readonly groupVersion: string; readonly resources?: readonly Resource[] };

// Aggregated discovery is v2 from Kubernetes 1.30, and v2beta1 from 1.27. Older servers pick the last media
// type, which lists only group names.
const AGGREGATED_OR_PLAIN = [
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList",
  "application/json",
].join(",");

const PARALLEL_READS = 16;
const RELEASE = /^v?(\d+\.\d+\.\d+)/;

const verbs = z.lazy(() => z.array(z.string()).nullish());

const versionShape = z.lazy(() =>
  z.object({ gitVersion: z.string().regex(RELEASE, "expected a version such as v1.34.3") }),
);

const aggregatedVersionShape = z.lazy(() =>
  z.object({
    version: z.string(),
    freshness: z.string().nullish(),
    resources: z.array(z.object({ responseKind: z.object({ kind: z.string() }).nullish(), verbs })).nullish(),
  }),
);

const indexShape = z.lazy(() =>
  z.discriminatedUnion("kind", [
    z.object({
      kind: z.literal("APIGroupDiscoveryList"),
      items: z.array(
        z.object({
          metadata: z.object({ name: z.string().nullish() }).nullish(),
          versions: z.array(aggregatedVersionShape).nullish(),
        }),
      ),
    }),
    z.object({ kind: z.literal("APIVersions"), versions: z.array(z.string()) }),
    z.object({
      kind: z.literal("APIGroupList"),
      groups: z.array(z.object({ versions: z.array(z.object({ groupVersion: z.string() })) })),
    }),
  ]),
);

const resourceListShape = z.lazy(() =>
  z.object({ resources: z.array(z.object({ name: z.string(), kind: z.string(), verbs })).nullable() }),
);

export async function readCapabilities(read: ReadPath): Promise<Capabilities> {
  const [kubeVersion, core, groups] = await Promise.all([
    readVersion(read),
    discover(read, "api"),
    discover(read, "apis"),
  ]);
  return { kubeVersion, apiVersions: [...new Set([...core, ...groups].flatMap(namesOf))].sort(compareText) };
}

/** A chart's version constraint would take a vendor's suffix, such as `-eks-1a2b3c`, for a prerelease. */
async function readVersion(read: ReadPath): Promise<string> {
  const { gitVersion } = readReply(await read(["version"]), versionShape);
  return RELEASE.exec(gitVersion)?.[1] ?? gitVersion;
}

async function discover(read: ReadPath, root: "api" | "apis"): Promise<Api[]> {
  const index = readReply(await read([root], { accept: AGGREGATED_OR_PLAIN }), indexShape);
  if (index.kind === "APIGroupDiscoveryList") {
    return index.items.flatMap(({ metadata, versions }) =>
      (versions ?? []).map((version) => fromAggregated(metadata?.name, version)),
    );
  }
  const groupVersions =
    index.kind === "APIVersions"
      ? index.versions
      : index.groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion));
  const limit = pLimit(PARALLEL_READS);
  try {
    return await limit.map(groupVersions, (groupVersion) => readApi(read, root, groupVersion));
  } finally {
    limit.clearQueue();
  }
}

function fromAggregated(
  group: string | null | undefined,
  { version, freshness, resources }: z.infer<typeof aggregatedVersionShape>,
): Api {
  const groupVersion = group ? `${group}/${version}` : version;
  // A stale version keeps the resources that were last seen, if there ever were any.
  if (freshness === "Stale" && !resources?.length) return { groupVersion };
  return {
    groupVersion,
    resources: (resources ?? []).flatMap(({ responseKind, verbs }) =>
      responseKind?.kind ? [{ kind: responseKind.kind, verbs }] : [],
    ),
  };
}

async function readApi(read: ReadPath, root: string, groupVersion: string): Promise<Api> {
  const reply = await read([root, ...groupVersion.split("/")], { tolerated: root === "apis" ? [503] : [] });
  if (reply.status === 503) return { groupVersion };
  const { resources } = readReply(reply, resourceListShape);
  return { groupVersion, resources: (resources ?? []).filter(({ name }) => !name.includes("/")) };
}

function namesOf({ groupVersion, resources }: Api): string[] {
  // List the version without kinds: a broken extension must not fail every chart, or look uninstalled.
  if (!resources) return [groupVersion];
  // Argo CD lists only the resources that it can watch.
  return resources
    .filter(({ verbs }) => verbs?.includes("list") && verbs.includes("watch"))
    .flatMap(({ kind }) => [groupVersion, `${groupVersion}/${kind}`]);
}
