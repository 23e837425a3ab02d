import { throwawayKey } from "../base/digest.ts";
import { assembleObjects, withOamExpanded } from "../desired/objects/assemble.ts";
import { createCatalog } from "../kube/catalog.ts";
import { readCrds, readObjects } from "./arguments.ts";

/** A caller's manifests as one application applies them. They stand in for what its renderer would give. */
export function applicationObjects(manifests: unknown, crds: unknown, namespace: string) {
  const renders = withOamExpanded([{ manifests: readObjects(manifests, "manifests") }]);
  const written = renders.flatMap((render) => render.manifests.map(({ manifest }) => manifest));
  const kindOf = createCatalog([...readCrds(crds), ...written]);
  const digestKey = throwawayKey();
  const { warnings, ...assembled } = assembleObjects(renders, { namespace, kindOf, digestKey });
  return { ...assembled, kindOf, digestKey, warnings: warnings.map(({ message }) => message) };
}
