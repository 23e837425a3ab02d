import { compareText, groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Consequence, Effect, StaleRead } from "../../plan/model/consequence.ts";
import { counted } from "../common/text.ts";
import { distinctPlaces, type Place, type Quote } from "./places.ts";

export type ConsequenceGroup = {
  /** Its `object` and `container` are only the first workload's. A restart has the causes of all the workloads. */
  readonly effect: Effect;
  readonly places: readonly Place[];
  /** How many workloads restart for each cause. Absent if all restart for all of them. */
  readonly causeCounts?: ReadonlyMap<string, number>;
};

/** An image of more workloads than this gets only a count in a short view. Its changes name the workloads. */
const MAX_NAMED_FOR_IMAGE = 3;

// Pods that keep their old settings are the surprise, so they come before the restarts.
const ORDER: readonly Effect["type"][] = ["image", "no-restart", "restart"];

const READS: Record<StaleRead["through"], string> = {
  env: "env",
  subPath: "subPath mount",
  volume: "volume, refreshed in time",
};

/** Each change of an image comes once. All workloads that restart are one group. */
export function groupConsequences(consequences: readonly Consequence[]): ConsequenceGroup[] {
  return [...groupBy(consequences, keyOf).values()]
    .flatMap(merge)
    .sort((a, b) => ORDER.indexOf(a.effect.type) - ORDER.indexOf(b.effect.type));
}

function merge(alike: readonly Consequence[]): ConsequenceGroup[] {
  const [effect] = alike;
  if (!effect) return [];
  const places = distinctPlaces(alike);
  if (effect.type !== "restart") return [{ effect, places }];
  const causesOf = (other: Consequence) => (other.type === "restart" ? other.causes : []);
  const causes = [...new Set(alike.flatMap(causesOf))].sort(compareText);
  const countOf = (cause: string) =>
    distinctPlaces(alike.filter((other) => causesOf(other).includes(cause))).length;
  const causeCounts = new Map(causes.map((cause) => [cause, countOf(cause)]));
  const isMixed = [...causeCounts.values()].some((count) => count < places.length);
  return [{ effect: { ...effect, causes }, places, ...(isMixed && { causeCounts }) }];
}

/** The workloads that text and Markdown name. */
export function namedPlaces({ effect, places }: ConsequenceGroup): readonly Place[] {
  return effect.type === "image" && places.length > MAX_NAMED_FOR_IMAGE ? [] : places;
}

function keyOf(effect: Effect): string {
  switch (effect.type) {
    case "image":
      return JSON.stringify([effect.type, effect.old, effect.new]);
    case "restart":
      return effect.type;
    case "no-restart":
      return JSON.stringify([effect.type, effect.reads.map((read) => describeRead(read, String)).sort()]);
  }
}

/** A phrase that the group's places can follow, as in `2 workloads restart (image, env)`. */
export function describeConsequence({ effect, places, causeCounts }: ConsequenceGroup, quote: Quote): string {
  const workloads = counted(places.length, "workload");
  const s = places.length === 1 ? "s" : "";
  switch (effect.type) {
    case "image": {
      const images = [effect.old, effect.new].flatMap((image) => (image === undefined ? [] : quote(image)));
      const noun =
        effect.old === undefined ? "new image" : effect.new === undefined ? "removed image" : "image";
      return `${noun} ${images.join(" -> ")} in ${workloads}`;
    }
    case "restart": {
      const causes = effect.causes.map(
        (cause) => quote(cause) + (causeCounts ? ` in ${causeCounts.get(cause)}` : ""),
      );
      return `${workloads} restart${s} (${causes.join(", ")})`;
    }
    case "no-restart": {
      const reads = effect.reads.map((read) => describeRead(read, quote));
      return `${workloads} will not restart but read${s} the changed ${someOf(reads, 10)}`;
    }
  }
}

function describeRead({ object, through }: StaleRead, quote: Quote): string {
  return `${quote(describeObject(object))} (${READS[through]})`;
}
