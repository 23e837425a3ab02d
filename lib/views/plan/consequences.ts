import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Consequence, Effect, StaleRead } from "../../plan/model/consequence.ts";
import { counted } from "../common/text.ts";
import { distinctPlaces, type Place, type Quote } from "./places.ts";

/** One effect, and the workloads that it has. The `object` and `container` of `effect` are only the first workload's. */
export type ConsequenceGroup = { readonly effect: Effect; readonly places: readonly Place[] };

// Pods that keep their old settings are the surprise, so they come before the restarts.
const ORDER: readonly Effect["type"][] = ["image", "no-restart", "restart"];

const READS: Record<StaleRead["through"], string> = {
  env: "env",
  subPath: "subPath mount",
  volume: "volume, refreshed in time",
};

/** Each change of an image comes once. All workloads that restart for the same causes are one group. */
export function groupConsequences(consequences: readonly Consequence[]): ConsequenceGroup[] {
  return [...groupBy(consequences, keyOf).values()]
    .flatMap((alike) => alike.slice(0, 1).map((effect) => ({ effect, places: distinctPlaces(alike) })))
    .sort((a, b) => ORDER.indexOf(a.effect.type) - ORDER.indexOf(b.effect.type));
}

function keyOf(effect: Effect): string {
  switch (effect.type) {
    case "image":
      return JSON.stringify([effect.type, effect.old, effect.new]);
    case "restart":
      return JSON.stringify([effect.type, effect.causes.toSorted()]);
    case "no-restart":
      return JSON.stringify([effect.type, effect.reads.map((read) => describeRead(read, String)).sort()]);
  }
}

/** A phrase that the group's places can follow, as in `2 workloads restart (image, env)`. */
export function describeConsequence({ effect, places }: ConsequenceGroup, quote: Quote): string {
  const workloads = counted(places.length, "workload");
  const s = places.length === 1 ? "s" : "";
  switch (effect.type) {
    case "image": {
      const images = [effect.old, effect.new].flatMap((image) => (image === undefined ? [] : quote(image)));
      const noun =
        effect.old === undefined ? "new image" : effect.new === undefined ? "removed image" : "image";
      return `${noun} ${images.join(" -> ")} in ${workloads}`;
    }
    case "restart":
      return `${workloads} restart${s} (${effect.causes.map(quote).join(", ")})`;
    case "no-restart": {
      const reads = effect.reads.map((read) => describeRead(read, quote));
      return `${workloads} will not restart but read${s} the changed ${someOf(reads, 10)}`;
    }
  }
}

function describeRead({ object, through }: StaleRead, quote: Quote): string {
  return `${quote(describeObject(object))} (${READS[through]})`;
}
