// Objects that leave one application for another on the same cluster.

import { isHook } from "../argo/application/hooks.ts";
import { remember } from "../base/concurrency.ts";
import type { RenderedApplication } from "../desired/fleet/state.ts";
import type { RenderedObject } from "../desired/objects/combine.ts";
import { objectKey } from "../kube/identity.ts";
import type { ApplicationChange } from "./application.ts";

/** By the key of each object: the id of the application that it arrives from, or the name of the one that it leaves for. */
export type Moves = { readonly arriving: Map<string, string>; readonly leaving: Map<string, string> };

type Holder = { readonly id: string; readonly name: string; readonly key: string };

/** Is told each application's two renders in turn, and keeps only the keys of the objects that come and go. */
export function createMoveFinder() {
  const departures = new Map<string, Holder[]>();
  const arrivals = new Map<string, Holder[]>();

  function noteOnlyIn(
    holders: Map<string, Holder[]>,
    id: string,
    render: RenderedApplication | undefined,
    other: RenderedApplication | undefined,
  ): void {
    if (!render) return;
    const staying = new Set(
      other?.server === render.server ? other.objects.map(({ manifest }) => objectKey(manifest)) : [],
    );
    for (const { manifest } of render.objects) {
      const key = objectKey(manifest);
      if (!manifest.metadata.name || isHook(manifest) || staying.has(key)) continue;
      remember(holders, `${render.server} ${key}`, () => []).push({
        id,
        name: render.application.metadata.name,
        key,
      });
    }
  }

  return {
    note(id: string, old: RenderedApplication | undefined, next: RenderedApplication | undefined): void {
      noteOnlyIn(departures, id, old, next);
      noteOnlyIn(arrivals, id, next, old);
    },

    /** By application id. Where several applications share an object, a move names the first of them by id. */
    find(): Map<string, Moves> {
      const moves = new Map<string, Moves>();
      const movesOf = (id: string) =>
        remember(moves, id, () => ({ arriving: new Map(), leaving: new Map() }));
      const first = (holders: readonly Holder[]) => holders.reduce((a, b) => (a.id < b.id ? a : b));
      for (const [place, takers] of arrivals) {
        const givers = departures.get(place);
        if (!givers) continue;
        for (const { id, key } of givers) movesOf(id).leaving.set(key, first(takers).name);
        for (const { id, key } of takers) movesOf(id).arriving.set(key, first(givers).id);
      }
      return moves;
    },
  };
}

/** The objects that arrive, as the applications that give them up had them. */
export async function arrivalsOf(
  { arriving }: Moves,
  oldRenderOf: (id: string) => Promise<RenderedApplication | undefined>,
): Promise<ApplicationChange["arriving"]> {
  const arrivals = new Map<string, { from: string; object: RenderedObject }>();
  for (const giver of new Set(arriving.values())) {
    const render = await oldRenderOf(giver);
    for (const object of render?.objects ?? []) {
      const key = objectKey(object.manifest);
      if (render && arriving.get(key) === giver)
        arrivals.set(key, { from: render.application.metadata.name, object });
    }
  }
  return arrivals;
}
