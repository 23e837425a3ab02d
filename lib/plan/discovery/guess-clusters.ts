// A first guess, for `driftgate init`, at the clusters that sets select and that Git does not hold.

import { sourcesOf } from "../../argo/application/application.ts";
import type { ApplicationSet } from "../../argo/appset/application-set.ts";
import { allNodes } from "../../argo/appset/nodes.ts";
import { SECRET_TYPE_LABEL } from "../../argo/installation/secrets.ts";
import { unlessFailing } from "../../base/failure.ts";
import { at, canonicalJson, isList, isObject, type Json, listAt, textAt } from "../../base/json.ts";
import type { Definition } from "../../desired/fleet/state.ts";
import { selects, toSelector } from "../../kube/selector.ts";
import type { ClusterSetting } from "./config.ts";

type Labels = Readonly<Record<string, string>>;
type Selector = ReturnType<typeof toSelector>;

const NAME_PARAMETERS = ["name", "nameNormalized"];

/** A tag that reads a cluster's annotation or label, as `{{metadata.labels.tier}}` or `{{ index .metadata.labels "tier" }}`. */
const METADATA_TAG = /metadata\.(annotations|labels)(?:\.([\w./-]+)|\s+"([\w./-]+)")(?:\s*\}\}(?=([\w{])))?/g;

/**
 * Each cluster that the sets name, and examples for what they select. `url` is the checkout's own, for sets that take
 * their repository from a cluster's annotation.
 */
export function guessClusters(sets: readonly ApplicationSet[], url: string | undefined): ClusterSetting[] {
  const named = new Map<string, Labels>();
  for (const set of sets)
    for (const labels of selectorsOf(set).map(wantedLabels).filter(hasAny))
      for (const name of namedClusters(set)) named.set(name, { ...labels, ...named.get(name) });
  const examples = exampleLabels(sets.flatMap(selectorsOf));

  return [...named, ...examples.map((labels, index) => [`example-${index + 1}`, labels] as const)].map(
    ([name, wanted]) => {
      const own = { [SECRET_TYPE_LABEL]: "cluster", ...wanted };
      const readers = sets.filter((set) => generatesFor(set, own));
      const { annotations, labels: read } = metadataReadBy(readers, url);
      const { [SECRET_TYPE_LABEL]: _, ...labels } = { ...read, ...wanted };
      return { name, labels, ...(hasAny(annotations) && { annotations }), guessed: true };
    },
  );
}

const hasAny = (map: Labels) => Object.keys(map).length > 0;

function selectorsOf({ spec }: ApplicationSet): Selector[] {
  return (unlessFailing(() => allNodes(spec)) ?? [])
    .filter(({ kind }) => kind === "clusters")
    .map((generator) => unlessFailing(() => toSelector(generator.spec.selector, "labels")) ?? []);
}

/** In a merge, the later generators only refine the rows of the first. */
function generatesFor(set: ApplicationSet, labels: Labels): boolean {
  const isMerge = listAt(set.spec as Json, "generators").every((generator) => at(generator, "merge"));
  return selectorsOf(set)
    .slice(0, isMerge ? 1 : undefined)
    .some((selector) => selects(selector, labels));
}

function wantedLabels(selector: Selector): Labels {
  return Object.fromEntries(
    selector.flatMap(({ key, operator, values: [value = "example"] }) =>
      operator === "In" || operator === "Exists" ? [[key, value]] : [],
    ),
  );
}

/** One example for each selector. Switches such as `enable_keda` share an example, unless one rules out another. */
function exampleLabels(selectors: readonly Selector[]): Labels[] {
  const isSwitch = (selector: Selector) =>
    Object.keys(wantedLabels(selector)).every((key) => /enable/i.test(key));
  const groups: Selector[] = [];
  for (const selector of selectors.filter((each) => hasAny(wantedLabels(each)))) {
    const index = groups.findIndex((group) => {
      const both = [...group, ...selector];
      return isSwitch(both) && selects(both, wantedLabels(both));
    });
    if (index < 0) groups.push(selector);
    else groups[index] = [...(groups[index] ?? []), ...selector];
  }
  return [...new Map(groups.map(wantedLabels).map((labels) => [canonicalJson(labels), labels])).values()];
}

/** A value for each annotation and label that these sets read, going by the field that it ends up in. */
function metadataReadBy(sets: readonly ApplicationSet[], url: string | undefined) {
  const annotations: Record<string, string> = {};
  const labels: Record<string, string> = {};
  for (const [field, text] of sets.flatMap(({ spec }) => [...textsByField(spec as Json)])) {
    for (const [, map, dotted, quoted, next] of text.matchAll(METADATA_TAG)) {
      const key = dotted ?? quoted ?? "";
      if (map === "labels") labels[key] = "example";
      else if (field === "repoURL" && url) annotations[key] = url;
      else if (field === "targetRevision" || field === "revision") annotations[key] = "HEAD";
      // With no slash after it, it is a folder to put in front of a path.
      else if (next && (field === "path" || field === "valueFiles")) annotations[key] = "";
      else annotations[key] ??= "example";
    }
  }
  return { annotations, labels };
}

function* textsByField(value: Json, field = ""): Generator<[field: string, text: string]> {
  if (typeof value === "string") yield [field, value];
  else if (isList(value)) for (const item of value) yield* textsByField(item, field);
  else if (isObject(value)) for (const [key, child] of Object.entries(value)) yield* textsByField(child, key);
}

/** The clusters that a set gives parameters of their own, by merging a list on their names. */
function namedClusters({ spec }: ApplicationSet): string[] {
  const nodes = unlessFailing(() => allNodes(spec)) ?? [];
  const keys = NAME_PARAMETERS.filter((key) =>
    nodes.some((node) => listAt(node.spec, "mergeKeys").includes(key)),
  );
  return nodes.flatMap((node) =>
    listAt(node.spec, "elements").flatMap((row) => keys.flatMap((key) => textAt(row, key) ?? [])),
  );
}

/** Sets that several installations share may name another's cluster. The folders with its name are then mostly missing. */
export function isPlausible(
  cluster: ClusterSetting,
  generated: readonly Definition[],
  exists: (path: string) => boolean,
): boolean {
  const paths = generated
    .flatMap((definition) => (definition.kind === "Application" ? sourcesOf(definition.spec) : []))
    .flatMap(({ path }) => (path?.split("/").includes(cluster.name) ? path : []));
  return paths.filter(exists).length >= paths.length / 2;
}
