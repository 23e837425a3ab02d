import * as z from "zod";
import { invalidInput, within } from "../../base/failure.ts";
import { at, isList, isObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { hasTags } from "../../gotemplate/renderer.ts";
import type { SetSpec } from "./application-set.ts";
import { clusterDecisionGenerator } from "./generators/cluster-decision.ts";
import { clustersGenerator } from "./generators/clusters.ts";
import type { Generator } from "./generators/generator.ts";
import { gitGenerator } from "./generators/git.ts";
import { listGenerator } from "./generators/list.ts";
import { pluginGenerator } from "./generators/plugin.ts";
import { pullRequestGenerator } from "./generators/pull-request.ts";
import { scmProviderGenerator } from "./generators/scm-provider.ts";

/** One generator in a set's tree of them. */
export type Node = {
  /** Such as `spec.generators[0].merge.generators[1].list`. */
  readonly place: string;
  readonly kind: string;
  readonly spec: JsonObject;
  readonly selector: Json | undefined;
  /** How many matrices and merges enclose it. */
  readonly depth: number;
  /** Whether a matrix will render its spec with another generator's row, before it runs. */
  readonly templated: boolean;
};

/** In the order in which Argo CD runs the kinds of one entry. */
const KINDS = [
  "list",
  "clusters",
  "git",
  "scmProvider",
  "clusterDecisionResource",
  "pullRequest",
  "matrix",
  "merge",
  "plugin",
];
const MAX_DEPTH = 1;

export function plainGenerator({ kind }: Node): Generator | undefined {
  return own(GENERATORS, kind);
}

export function topNodes({ generators }: SetSpec): Node[] {
  return generators.flatMap((entry, index) => nodesOf(entry, `spec.generators[${index}]`, 0, false));
}

function nodesOf(entry: Json, place: string, depth: number, templated: boolean): Node[] {
  if (!isObject(entry)) throw invalidInput(`${place}: expected a map`);
  const kinds = KINDS.filter((kind) => (entry[kind] ?? null) !== null);
  // Argo CD reads a misspelt or blank generator as "no rows", and deletes every Application.
  const unread = kinds.length === 0 ? Object.keys(entry).find((key) => key !== "selector") : undefined;
  if (unread !== undefined) {
    const cause = KINDS.includes(unread)
      ? "is null; write {} for no options"
      : `is no generator; use one of ${KINDS.join(", ")}`;
    throw invalidInput(`${place}: ${JSON.stringify(unread)} ${cause}`);
  }
  return kinds.map((kind) => {
    const spec = entry[kind];
    if (!isObject(spec)) throw invalidInput(`${place}.${kind}: expected a map`);
    return { place: `${place}.${kind}`, kind, spec, selector: entry.selector, depth, templated };
  });
}

/** The children of a matrix or merge, whose number and nesting are checked here. A plain generator has none. */
export function childrenOf(node: Node): Node[] {
  const { place, kind, depth } = node;
  if (plainGenerator(node)) return [];
  if (depth > MAX_DEPTH)
    throw invalidInput(`${place}: a matrix or merge can be nested only once, and this is a third level`);
  const entries = at(node.spec, "generators") ?? [];
  if (!isList(entries)) throw invalidInput(`${place}.generators: expected a list`);
  if (kind === "matrix" ? entries.length !== 2 : entries.length < 2) {
    const wanted = kind === "matrix" ? "exactly two" : "at least two";
    throw invalidInput(`${place}: a ${kind} needs ${wanted} child generators, and has ${entries.length}`);
  }
  return entries.map((entry, index) => {
    const at = `${place}.generators[${index}]`;
    const [child, ...more] = nodesOf(
      entry,
      at,
      depth + 1,
      node.templated || (kind === "matrix" && index === 1),
    );
    if (child && more.length === 0) return child;
    throw invalidInput(
      `${at}: a child must have exactly one generator, and has ${child ? "more than one" : "none"}`,
    );
  });
}

const mergeShape = z.object({ mergeKeys: z.array(z.string()).nullish() });

export function mergeKeysOf({ place, spec }: Node): string[] {
  const keys = within(place, () => validate(mergeShape, spec)).mergeKeys;
  if (keys?.length) return keys;
  throw invalidInput(`${place}: mergeKeys is empty; a merge needs at least one merge key`);
}

/** Every generator of a set, parents first. */
export function allNodes(spec: SetSpec): Node[] {
  const withDescendants = (node: Node): Node[] => [node, ...childrenOf(node).flatMap(withDescendants)];
  return topNodes(spec).flatMap(withDescendants);
}

/** Whether a part of a node is final, or has tags that a matrix will still render. */
export function isFinal(node: Node, part: Json | undefined): boolean {
  return !node.templated || !hasTags(part);
}

/** The generators that make rows of their own. A matrix or a merge only combines its children's rows. */
const GENERATORS: Readonly<Record<string, Generator>> = {
  list: listGenerator,
  clusters: clustersGenerator,
  git: gitGenerator,
  scmProvider: scmProviderGenerator,
  clusterDecisionResource: clusterDecisionGenerator,
  pullRequest: pullRequestGenerator,
  plugin: pluginGenerator,
};
