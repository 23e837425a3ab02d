import { expandOam } from "../dataflow/oam/expand.ts";
import { combineSources, describeSchemaless } from "../desired/objects/combine.ts";
import { createCatalog } from "../kube/catalog.ts";
import { readCrds, readObjects } from "./arguments.ts";

/** A caller's manifests as one application applies them: OAM expanded, each in its namespace, with its inputs linked. */
export function applicationObjects(manifests: unknown, crds: unknown, namespace: string) {
  const sources = expandOam([readObjects(manifests, "manifests")]);
  const kindOf = createCatalog([...readCrds(crds), ...sources.flat().map(({ manifest }) => manifest)]);
  const { objects, warnings } = combineSources(sources, namespace, kindOf);
  return {
    objects,
    kindOf,
    warnings: [...warnings.map(({ message }) => message), ...describeSchemaless(objects, kindOf)],
  };
}
