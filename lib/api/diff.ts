import * as z from "zod";
import { diffManifests } from "../plan/manifests/diff.ts";
import type { Consequence } from "../plan/model/consequence.ts";
import type { Finding } from "../plan/model/finding.ts";
import type { Change, Resource } from "../plan/model/resource.ts";
import type * as api from "./api.d.ts";
import { anything, detached, name, readCrds, readObjects, readOptions } from "./arguments.ts";
import { reportingAsync, withoutLines } from "./input-error.ts";

const OPTIONS = { namespace: name.optional(), crds: anything, clientSide: z.boolean().optional() };

export const diff: typeof api.diff = (old, next, options) =>
  reportingAsync(async () => {
    const { namespace, crds, clientSide } = readOptions(options, OPTIONS);
    const warnings: string[] = [];
    const { resources, assess } = await diffManifests(readObjects(old, "old"), readObjects(next, "next"), {
      namespace,
      clientSide,
      crds: readCrds(crds),
      warn: (warning) => warnings.push(withoutLines(warning)),
    });
    const { findings, consequences } = await assess();
    return {
      resources: detached(resources.map(toResource)),
      findings: detached(findings.map(toFinding)),
      consequences: detached(consequences.map(toConsequence)),
      warnings,
    };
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

function toFinding({ code, severity, object, message, remedy }: Finding): api.Finding {
  return { code, severity, object, message, remedy };
}

function toConsequence(effect: Consequence): api.Consequence {
  const { object } = effect;
  switch (effect.type) {
    case "image":
      return {
        type: effect.type,
        object,
        container: effect.container,
        ...(effect.old !== undefined && { old: effect.old }),
        ...(effect.new !== undefined && { new: effect.new }),
      };
    case "restart":
      return { type: effect.type, object, causes: effect.causes };
    case "no-restart":
      return {
        type: effect.type,
        object,
        reads: effect.reads.map(({ object, through }) => ({ object, through })),
      };
  }
}
