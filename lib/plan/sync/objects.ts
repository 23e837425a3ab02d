import { isHook, isMarkedSkip } from "../../argo/application/hooks.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { objectKey } from "../../kube/identity.ts";

/** An application's objects as the last sync left them, and as Git now asks for them. */
export type Objects = { readonly old: readonly RenderedObject[]; readonly next: readonly RenderedObject[] };

export function byKey(objects: readonly RenderedObject[]): Map<string, RenderedObject> {
  return new Map(objects.map((object) => [objectKey(object.manifest), object]));
}

/** Whether Argo CD has nothing left to track. An object with `hook: Skip` is not applied, but counts. */
export function hasOnlyHooks(objects: readonly RenderedObject[]): boolean {
  return objects.every(({ manifest, excluded }) => excluded || (isHook(manifest) && !isMarkedSkip(manifest)));
}
