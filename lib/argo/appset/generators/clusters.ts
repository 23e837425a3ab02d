import * as z from "zod";
import { within } from "../../../base/failure.ts";
import { compareText, type JsonObject } from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import { normalize } from "../../../gotemplate/functions/argo.ts";
import { hasTags } from "../../../gotemplate/renderer.ts";
import { ANY_MAP, asStringMap } from "../../../gotemplate/runtime/context.ts";
import { listOf, nilIfEmpty } from "../../../gotemplate/runtime/values.ts";
import { IN_CLUSTER } from "../../../kube/identity.ts";
import { selects, toSelector } from "../../../kube/selector.ts";
import type { Cluster } from "../../installation/clusters.ts";
import type { Generator, Row } from "./generator.ts";

const clustersShape = z.object({ flatList: z.boolean().nullish() });

const selectorIn = (spec: JsonObject) => within("selector", () => toSelector(spec.selector, "labels"));

export const clustersGenerator: Generator = {
  requeueSeconds: 0,
  values: "rendered",

  check(spec) {
    validate(clustersShape, spec);
    if (!hasTags(spec.selector)) selectorIn(spec);
  },

  async generate(spec, { inputs, goTemplate }) {
    const selector = selectorIn(spec);
    const matching = inputs.clusters.filter(({ labels }) => selects(selector, labels));
    // If several Secrets name one cluster, the last wins.
    const rows = [...new Map(matching.map((cluster) => [cluster.name, cluster])).values()]
      .sort((a, b) => compareText(a.name, b.name))
      .map((cluster) => ({ ...identity(cluster), ...metadata(cluster, goTemplate) }));
    // The implicit `in-cluster` has no labels, and in Argo CD any selector term leaves it out, even NotIn.
    const implicit =
      selector.length === 0 && !inputs.clusters.some(({ server }) => server === IN_CLUSTER.server);
    return implicit ? [identity({ ...IN_CLUSTER, project: "" }), ...rows] : rows;
  },

  gather: (spec, rows) => (spec.flatList ? [{ clusters: listOf(ANY_MAP, nilIfEmpty(rows)) }] : rows),
};

function identity({ name, server, project }: Pick<Cluster, "name" | "server" | "project">): Row {
  return { name, nameNormalized: normalize(name), server, project };
}

function metadata({ labels, annotations }: Cluster, goTemplate: boolean): Row {
  const maps = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0);
  if (goTemplate)
    return { metadata: Object.fromEntries(maps.map(([field, map]) => [field, asStringMap({ ...map })])) };
  return Object.fromEntries(
    maps.flatMap(([field, map]) =>
      Object.entries(map).map(([key, value]) => [`metadata.${field}.${key}`, value]),
    ),
  );
}
