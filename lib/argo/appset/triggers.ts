import { unlessFailing } from "../../base/failure.ts";
import { textAt } from "../../base/json.ts";
import { addressTextOf, type SetSpec } from "./application-set.ts";
import { requeueSecondsOf } from "./check.ts";
import type { GeneratorEndpoint, LocalInputs } from "./generators/generator.ts";
import { allNodes, isFinal, type Node, plainGenerator } from "./nodes.ts";

// What a set listens to, and what it may reach. A set that is malformed does neither, until it is registered again.

function fromNodes<T>(spec: SetSpec, read: (node: Node) => readonly T[]): T[] {
  return unlessFailing(() => allNodes(spec).flatMap(read)) ?? [];
}

/** The smallest requeue time of any generator, at any depth. 0 is never. */
export function requeueSeconds(spec: SetSpec): number {
  const times = fromNodes(spec, (node) => [requeueSecondsOf(node)]).filter((seconds) => seconds > 0);
  return times.length > 0 ? Math.min(...times) : 0;
}

export function concernsSet(
  spec: SetSpec,
  event: "push" | "pull-request",
  repositoryUrls: readonly string[],
): boolean {
  return fromNodes(spec, (node) =>
    repositoryUrls.map((url) => plainGenerator(node)?.concerns?.(node.spec, event, url)),
  ).includes(true);
}

/** What its git generators read, unless that is templated. The schedule follows only those that are `requeued`. */
export function followedRevisions(
  spec: SetSpec,
  { requeued = true } = {},
): { repoURL?: string; targetRevision?: string }[] {
  return fromNodes(spec, (node) => {
    const [repoURL, targetRevision] = [textAt(node.spec, "repoURL"), textAt(node.spec, "revision")];
    const follows =
      node.kind === "git" &&
      (!requeued || requeueSecondsOf(node) > 0) &&
      isFinal(node, [repoURL ?? "", targetRevision ?? ""]);
    return follows ? [{ repoURL, targetRevision }] : [];
  });
}

export function endpointsOf(spec: SetSpec, inputs: LocalInputs): GeneratorEndpoint[] {
  return fromNodes(spec, (node) => plainGenerator(node)?.endpoints?.(node.spec, inputs) ?? []);
}

const REGISTRY_HOST = /(?:oci:\/\/|"repoURL":")([\w.-]+(?::\d+)?)(?=[/"])/g;
const URL_START = /(?:https?|ssh):\/\/[\w.:@[\]-]+(?=[/"'\s\\])|(?<![\w.-])[\w.-]+@[\w.-]+:(?=[\w/{])/g;

/** The start of every URL that is written out in a set: in a template, a list's elements or a patch. A templated host is none. */
export function urlsNamedIn(spec: SetSpec): string[] {
  const text = addressTextOf(spec);
  const registries = [...text.matchAll(REGISTRY_HOST)].map(([, host]) => `oci://${host}`);
  return [...new Set([...(text.match(URL_START) ?? []), ...registries])].map((start) => `${start}/-`);
}
