import { inDependencyOrder } from "../dataflow/graph.ts";
import { type LiveLookup, resolveInputs, type Unsatisfied } from "../dataflow/resolve.ts";
import { objectKey, referenceTo } from "../kube/identity.ts";
import { inNamespace } from "../plan/manifests/diff-sides.ts";
import type * as api from "./api.d.ts";
import { applicationObjects } from "./application-objects.ts";
import { anything, detached, name, readObjects, readOptions } from "./arguments.ts";
import { reporting } from "./input-error.ts";

const OPTIONS = { namespace: name, live: anything, crds: anything };

export const dependencies: typeof api.dependencies = (manifests, options) =>
  reporting(() => {
    const { namespace, live = [], crds } = readOptions(options, OPTIONS);
    const { revealed: objects, kindOf, warnings } = applicationObjects(manifests, crds, namespace);
    const present = new Map(
      inNamespace(readObjects(live, "live"), kindOf, namespace).map(({ manifest }) => [
        objectKey(referenceTo(manifest)),
        manifest,
      ]),
    );
    const look: LiveLookup = (reference) => {
      const object = present.get(objectKey(reference));
      return object ? { state: "present", object } : { state: "absent" };
    };
    const resolved = inDependencyOrder(objects).map((object) => {
      const { manifest, held, unsatisfied } = resolveInputs(object, look);
      return { object: manifest, held, unsatisfied: unsatisfied.map(toUnsatisfied) };
    });
    return { objects: detached(resolved), warnings };
  });

/** Nothing is unreadable here, since the caller has read the cluster. */
function toUnsatisfied({ state, reason, output, from, to }: Unsatisfied): api.Unsatisfied {
  return { state: state === "invalid" ? state : "waiting", reason, output, from, to };
}
