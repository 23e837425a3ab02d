import * as z from "zod";
import { diffManifests } from "../plan/manifests/diff.ts";
import type { Change, Resource } from "../plan/model/resource.ts";
import type * as api from "./api.d.ts";
import { anything, detached, name, readCrds, readObjects, readOptions } from "./arguments.ts";
import { reportingAsync, withoutLines } from "./input-error.ts";

const OPTIONS = { namespace: name.optional(), crds: anything, clientSide: z.boolean().optional() };

export const diff: typeof api.diff = (old, next, options) =>
  reportingAsync(async () => {
    const { namespace, crds, clientSide } = readOptions(options, OPTIONS);
    const warnings: string[] = [];
    const { resources } = await diffManifests(readObjects(old, "old"), readObjects(next, "next"), {
      namespace,
      clientSide,
      crds: readCrds(crds),
      warn: (warning) => warnings.push(withoutLines(warning)),
    });
    return { resources: detached(resources.map(toResource)), warnings };
  });

// Field by field, so that what the engine adds does not become a promise.

function toResource(resource: Resource): api.Resource {
  const { apiVersion, kind, namespace, name, action, changes, refusal, dataAtRisk, warnings } = resource;
  return {
    apiVersion,
    kind,
    namespace,
    name,
    action,
    changes: changes.map(toChange),
    ...(refusal && { refusal }),
    ...(dataAtRisk && { dataAtRisk }),
    ...(warnings && { warnings }),
  };
}

function toChange({ path, type, old, new: next, secret, lines, forces }: Change): api.Change {
  return {
    path,
    type,
    ...(old !== undefined && { old }),
    ...(next !== undefined && { new: next }),
    ...(secret && { secret }),
    ...(lines && { lines }),
    ...(forces && { forces: { action: forces.action, reason: forces.reason } }),
  };
}
