import { expandOam } from "../../lib/dataflow/oam/expand.ts";
import { resolveInputs } from "../../lib/dataflow/resolve.ts";
import { combineSources } from "../../lib/desired/objects/combine.ts";
import { objectKey, referenceTo } from "../../lib/kube/identity.ts";

const OUTPUTS = "driftgate.io/data-outputs";
const INPUTS = "driftgate.io/data-inputs";

/** A custom resource without a schema. */
export const thing = (kind, name, more = {}) => ({
  apiVersion: "example.com/v1",
  kind,
  metadata: { name },
  ...more,
});

const annotated = (manifest, key, list) => ({
  ...manifest,
  metadata: {
    ...manifest.metadata,
    annotations: {
      ...manifest.metadata.annotations,
      [key]: typeof list === "string" ? list : JSON.stringify(list),
    },
  },
});

export const offering = (manifest, outputs) => annotated(manifest, OUTPUTS, outputs);
export const taking = (manifest, inputs) => annotated(manifest, INPUTS, inputs);
export const input = (dataOutputName, toFieldPaths = [], more = {}) => ({
  valueFrom: { dataOutputName },
  toFieldPaths,
  ...more,
});

/** Annotations that offer `fieldPath` as the output `name`. */
export const offers = (name, fieldPath, more = {}) => ({
  [OUTPUTS]: JSON.stringify([{ name, fieldPath, ...more }]),
});

/** Annotations that take the output `name` to these paths. */
export const takes = (name, toFieldPaths, more = {}) => ({
  [INPUTS]: JSON.stringify([input(name, toFieldPaths, more)]),
});

export const oam = (kind, name, spec, metadata = {}) => ({
  apiVersion: "core.oam.dev/v1alpha2",
  kind,
  metadata: { name, ...metadata },
  spec,
});
export const component = (name, workload, parameters = undefined) =>
  oam("Component", name, { workload, ...(parameters && { parameters }) });
export const configuration = (components, metadata = {}) =>
  oam("ApplicationConfiguration", "store", { components }, metadata);

export const inFiles = (manifests) =>
  manifests.map((manifest) => ({ manifest, file: `${manifest.metadata.name}.yaml`, line: 1 }));

/** The objects of an application that goes to `shop`. Each manifest is in a file named after it. */
export const linked = (...manifests) => combineSources(expandOam([inFiles(manifests)]), "shop").objects;

export const named = (objects, name) => objects.find(({ manifest }) => manifest.metadata.name === name);

/** A cluster with these objects in `shop`. */
export function lookAmong(...live) {
  const keyOf = (object) => objectKey({ ...referenceTo(object), namespace: "shop" });
  return (reference) => {
    const object = live.find((each) => keyOf(each) === objectKey(reference));
    return object ? { state: "present", object } : { state: "absent" };
  };
}

export const resolved = (objects, name, ...live) => resolveInputs(named(objects, name), lookAmong(...live));
