// Which images an object asks for, and which of them a change swaps.

import { formatPath, type IndexPath } from "../../../base/field-path.ts";
import { isList, isObject, type Json, objectAt, textAt } from "../../../base/json.ts";
import { bareReference } from "../../../kube/identity.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { containersOf, podTemplateOf } from "../../../kube/workloads.ts";
import type { Effect } from "../../model/consequence.ts";
import type { Change } from "../../model/resource.ts";
import type { ObjectChange } from "../cluster/cluster-change.ts";
import { quoted } from "../references/describe.ts";
import { isOperated } from "../references/operators.ts";

/** With a tag or a digest. A policy's pattern, a template's variable and a machine's image do not look so. */
const IMAGE = /^[a-z\d][\w./:-]*[:@][\w.:-]+$/;
const IMAGE_FIELDS = ["image", "imageName"];

/** Their specs quote other objects, or a chart's values. */
const QUOTING_KINDS = /^(?:Application|ApplicationSet|HelmRelease|HelmChart|Kustomization|Composition)$/;

export function imageEffects({ resource, old, next }: ObjectChange): Effect[] {
  // With RespectIgnoreDifferences, an image can change in Git and not in the cluster.
  if (!next || (old && !resource.changes.some(mayChangeImage))) return [];
  const before = old ? imagesOf(old.manifest) : new Map<string, string>();
  const after = imagesOf(next.manifest);
  const gone = [...before].filter(([container]) => !after.has(container)).map(([, image]) => image);
  const come = [...after].filter(([container]) => !before.has(container)).map(([, image]) => image);
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((container) => {
    const from = before.get(container);
    const to = after.get(container);
    const isRenamed = from === undefined ? gone.includes(to ?? "") : to === undefined && come.includes(from);
    if (from === to || isRenamed) return [];
    return {
      type: "image",
      object: bareReference(resource),
      container,
      ...(old && from !== undefined && { old: quoted(from, old) }),
      ...(to !== undefined && { new: quoted(to, next) }),
    };
  });
}

function mayChangeImage({ steps, old, new: next }: Change): boolean {
  return IMAGE_FIELDS.includes(`${steps.at(-1)}`) || typeof (old ?? next) === "object";
}

/** By the container's name, or else by the path of the field. */
function imagesOf(manifest: Manifest): Map<string, string> {
  const template = podTemplateOf(manifest);
  if (template)
    return new Map(
      containersOf(template).flatMap((container) => {
        const image = textAt(container, "image");
        return image ? [[textAt(container, "name") ?? "", image]] : [];
      }),
    );
  const images = new Map<string, string>();
  function search(value: Json, path: IndexPath): void {
    if (isList(value)) for (const [index, item] of value.entries()) search(item, [...path, index]);
    if (!isObject(value)) return;
    for (const [field, child] of Object.entries(value)) {
      if (typeof child !== "string") search(child, [...path, field]);
      else if (IMAGE_FIELDS.includes(field) && IMAGE.test(child)) {
        const name = typeof path.at(-1) === "number" ? textAt(value, "name") : undefined;
        images.set(name && !images.has(name) ? name : formatPath([...path, field]), child);
      }
    }
  }
  if (isOperated(manifest) && !QUOTING_KINDS.test(manifest.kind))
    search(objectAt(manifest, "spec"), ["spec"]);
  return images;
}
