// From what the renderers gave to the objects that an application applies.

import type { DigestKey } from "../../base/digest.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import { expandOam, needsExpansion } from "../../dataflow/oam/expand.ts";
import type { Catalog } from "../../kube/catalog.ts";
import type { SourceRender } from "../../render/renderer/renderer.ts";
import {
  combineSources,
  describeSchemaless,
  maskObjects,
  type PlacedObject,
  type RenderedObject,
} from "./combine.ts";
import { describeUnstable, markUnstable } from "./unstable.ts";

export type Assembled = {
  /** With their secret values, so never to be stored or shown. */
  readonly revealed: readonly PlacedObject[];
  /** The same objects, with secret values and random parts masked. */
  readonly objects: readonly RenderedObject[];
  readonly warnings: readonly Warning[];
};

// Every status carries them.
const MAX_DOUBTS = 20;

const manifestsByRun = (renders: readonly SourceRender[]) => ({
  first: renders.map(({ manifests }) => manifests),
  second: renders.some(({ secondRun }) => secondRun)
    ? renders.map(({ manifests, secondRun }) => secondRun ?? manifests)
    : undefined,
});

/** Replaces OAM configurations with the objects that they stand for. A Component may be in another source. */
export function withOamExpanded(renders: readonly SourceRender[]): readonly SourceRender[] {
  const { first, second } = manifestsByRun(renders);
  if (![...first, ...(second ?? [])].flat().some(needsExpansion)) return renders;
  const manifests = expandOam(first);
  const secondRun = second && expandOam(second);
  return renders.map((render, source) => ({
    ...render,
    manifests: manifests[source] ?? [],
    secondRun: secondRun?.[source],
  }));
}

/** Joins the sources, puts each object into its namespace, links the data inputs, and masks. */
export function assembleObjects(
  renders: readonly SourceRender[],
  { namespace, kindOf, digestKey }: { namespace: string; kindOf: Catalog; digestKey: DigestKey },
): Assembled {
  const { first, second } = manifestsByRun(renders);
  const { objects: revealed, warnings: repeated } = combineSources(first, namespace, kindOf);
  const masked = maskObjects(revealed, digestKey);
  const objects = second
    ? markUnstable(masked, maskObjects(combineSources(second, namespace, kindOf).objects, digestKey))
    : masked;
  const doubts = [
    ...renders.flatMap(({ warnings = [] }) => warnings),
    ...warningsOf("unstable-render", objects.flatMap(describeUnstable)),
    ...warningsOf("no-schema", describeSchemaless(revealed, kindOf)),
  ];
  return { revealed, objects, warnings: [...doubts.slice(0, MAX_DOUBTS), ...repeated] };
}
