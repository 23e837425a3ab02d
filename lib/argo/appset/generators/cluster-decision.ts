import * as z from "zod";
import { Failure, invalidInput, within, withinAsync } from "../../../base/failure.ts";
import {
  at,
  compareText,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
  own,
  textAt,
} from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import { IN_CLUSTER, normaliseServer } from "../../../kube/identity.ts";
import { selectorShape } from "../../../kube/selector.ts";
import { type Cluster, serversNamed } from "../../installation/clusters.ts";
import { printData } from "./flatten.ts";
import type { Generator, GeneratorInputs, LocalInputs, Row } from "./generator.ts";
import type { Collection } from "./remote-inputs.ts";
import { type SpecStage, settingsIn } from "./remote-spec.ts";
import { toSelectorQuery } from "./selector-query.ts";

/** Argo CD reads its own cluster. driftgate runs outside any cluster, so this ConfigMap key may name the cluster. */
const CLUSTER_KEY = "driftgate.cluster";

const specShape = z.lazy(() =>
  z.object({
    configMapRef: z.string().min(1),
    name: z.string().nullish(),
    labelSelector: selectorShape.nullish(),
  }),
);

type Choice = { readonly name: string } | { readonly selector: string };

export const clusterDecisionGenerator: Generator = {
  requeueSeconds: 180,
  values: "literal",

  check(spec) {
    readSpec(spec, "check");
  },

  async generate(spec, { namespace, inputs }) {
    const { configMapRef, choice } = readSpec(spec, "run");
    const { cluster, apiVersion, plural, listKey, matchKey } = readSettings(configMapRef, inputs);
    const resources = await withinAsync(
      `cluster ${JSON.stringify(cluster.name)}`,
      readResources(cluster, { apiVersion, plural, namespace }, choice, inputs),
    );
    return resources
      .sort((a, b) => compareText(nameOf(a), nameOf(b)))
      .flatMap((resource) => within(`${plural}/${nameOf(resource)}`, () => decisionsIn(resource, listKey)))
      .flatMap((decision) => toRows(decision, matchKey, inputs.clusters));
  },
};

const nameOf = (resource: JsonObject) => textAt(resource, "metadata", "name") ?? "";

function readSpec(spec: JsonObject, stage: SpecStage): { configMapRef: string; choice: Choice } {
  const { configMapRef, name, labelSelector } = validate(specShape, spec);
  // Argo CD writes `labelSelector: {}` beside a name.
  const selector = labelSelector?.matchLabels || labelSelector?.matchExpressions ? labelSelector : undefined;
  if (name && !selector) return { configMapRef, choice: { name } };
  if (name || !selector) throw invalidInput("set exactly one of name and labelSelector");
  return {
    configMapRef,
    choice: { selector: within("labelSelector", () => toSelectorQuery(selector, stage)) },
  };
}

function readSettings(configMap: string, inputs: LocalInputs) {
  const { place, optional, required } = settingsIn(configMap, inputs);
  const apiVersion = required("apiVersion");
  const plural = required("kind");
  const matchKey = required("matchKey");
  if (!/^[^/]+\/[^/]+$/.test(apiVersion)) throw invalidInput(`${place}: apiVersion must be GROUP/VERSION`);

  const name = optional(CLUSTER_KEY) ?? IN_CLUSTER.name;
  const cluster = clusterNamed(name, inputs.clusters);
  if (!cluster) {
    throw invalidInput(
      `no cluster Secret is named ${JSON.stringify(name)}; provide one with a server that driftgate can reach ` +
        `and its credentials, or name another cluster under the key ${CLUSTER_KEY} of ${place}`,
    );
  }
  return { cluster, apiVersion, plural, matchKey, listKey: optional("statusListKey") ?? "clusters" };
}

function clusterNamed(name: string, clusters: readonly Cluster[]): Cluster | undefined {
  const [first, second] = serversNamed(name, clusters);
  if (second) throw invalidInput(`two clusters are named ${JSON.stringify(name)}: ${first} and ${second}`);
  return clusters.find((cluster) => cluster.name === name);
}

async function readResources(
  cluster: Cluster,
  collection: Collection,
  choice: Choice,
  inputs: GeneratorInputs,
): Promise<JsonObject[]> {
  const server = normaliseServer(cluster.server);
  inputs.checkHost(server);
  const reader = inputs.openCluster({ server, config: await inputs.clusterConfig(cluster) });
  const found =
    "name" in choice
      ? [await reader.get(collection, choice.name)].filter((resource) => resource !== undefined)
      : await reader.list(collection, choice.selector);
  if (found.length > 0) return found;
  const { plural, apiVersion, namespace } = collection;
  const wanted =
    "name" in choice ? `named ${JSON.stringify(choice.name)}` : `matching ${JSON.stringify(choice.selector)}`;
  throw new Failure("unavailable", `namespace ${namespace} has no ${plural} of ${apiVersion} ${wanted}`);
}

function decisionsIn(resource: JsonObject, listKey: string): readonly JsonObject[] {
  const status = at(resource, "status");
  if (!isObject(status) || Object.keys(status).length === 0) return [];
  const list = own(status, listKey);
  // A misspelt key must not read as "no clusters".
  if (list === undefined) throw invalidInput(`the status has no ${listKey}; check statusListKey`);
  if (list === null) return [];
  if (isList(list) && list.every(isObject)) return list;
  throw invalidInput(`status.${listKey} is not a list of maps`);
}

function toRows(decision: JsonObject, matchKey: string, clusters: readonly Cluster[]): Row[] {
  const name = print(own(decision, matchKey) ?? "");
  const server = clusterNamed(name, clusters)?.server ?? serversNamed(name, clusters)[0];
  return server === undefined ? [] : [{ name, server, ...mapValues(decision, print) }];
}

/** Go's `%v` of a live object's field, where whole numbers are integers and not floats. */
function print(value: Json): string {
  if (isList(value)) return `[${value.map(print).join(" ")}]`;
  if (isObject(value)) {
    const entries = Object.entries(value).sort(([a], [b]) => compareText(a, b));
    return `map[${entries.map(([key, item]) => `${key}:${print(item)}`).join(" ")}]`;
  }
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  return printData(value);
}
