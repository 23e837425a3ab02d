import type { DiffedObject } from "../../apply/update/written.ts";
import { formatPath, valueInManifest } from "../../base/field-path.ts";
import { groupBy, type Json, stringifyJson } from "../../base/json.ts";
import { objectKey, referenceTo } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { HIDDEN, hide, hideInSteps, holdsAny, type Texts, textsAt } from "../../secrets/texts.ts";
import type { Change, Resource } from "../model/resource.ts";

// Takes what derives from a Secret out of a finished diff.

export function redactResources(
  resources: Resource[],
  old: readonly DiffedObject[],
  next: readonly DiffedObject[],
): Resource[] {
  if (!old.some(({ sensitive }) => sensitive) && !next.some(({ sensitive }) => sensitive)) return resources;
  const versions = groupBy([...old, ...next], ({ manifest }) => objectKey(referenceTo(manifest)));
  return resources.map((resource) => redacted(resource, versions.get(objectKey(resource)) ?? []));
}

function redacted(resource: Resource, versions: readonly DiffedObject[]): Resource {
  const paths = versions.flatMap(({ sensitive = [] }) => sensitive);
  if (paths.length === 0) return resource;
  const texts = new Set(versions.flatMap(({ manifest, sensitive = [] }) => textsAt(manifest, sensitive)));
  const manifests = versions.map(({ manifest }) => manifest);
  const inWarning = (warning: string) =>
    [...texts].reduce((rest, text) => rest.replaceAll(stringifyJson(text), HIDDEN), warning);
  return {
    ...resource,
    changes: resource.changes.map((change) => redactedChange(change, texts, manifests)),
    ...(resource.warnings && { warnings: resource.warnings.map(inWarning) }),
    ...(resource.refusal && { refusal: inWarning(resource.refusal) }),
    sensitive: [...new Map(paths.map((path) => [stringifyJson(path), path])).values()],
  };
}

function redactedChange(change: Change, texts: Texts, manifests: readonly Manifest[]): Change {
  const { old, new: next, lines, ...rest } = change;
  const steps = hideInSteps(change.steps, texts);
  const bare = { ...rest, steps, path: formatPath(steps) };
  const isSecret = lines
    ? wholeTextsOf(change, manifests).some((text) => holdsAny(text, texts))
    : [old, next].some((value) => typeof value !== "object" && holdsAny(value, texts));
  if (isSecret) return { ...bare, secret: true };
  return {
    ...bare,
    ...(old !== undefined && { old: hide(old, texts) }),
    ...(next !== undefined && { new: hide(next, texts) }),
    ...(lines && { lines }),
  };
}

/** The whole texts that a change's `lines` come from. A list item may have had another index before. */
function wholeTextsOf({ steps, oldIndex }: Change, manifests: readonly Manifest[]): (Json | undefined)[] {
  const hasMoved = typeof steps.at(-1) === "number" && oldIndex !== undefined;
  const places = hasMoved ? [steps, [...steps.slice(0, -1), oldIndex]] : [steps];
  return manifests.flatMap((manifest) => places.map((place) => valueInManifest(manifest, place)));
}
