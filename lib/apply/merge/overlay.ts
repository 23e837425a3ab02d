import type { Json } from "../../base/json.ts";
import type { Schema } from "../../kube/schema/schema.ts";
import { assemble, groupParts, type Part, partsOf, schemaAt } from "./structure.ts";

/** Merges a config into a live value. The config's leaves win. Nothing is removed from a granular list or map. */
export function overlay(live: Json | undefined, config: Json, schema: Schema): Json {
  const liveParts = partsOf(live, schema);
  const configParts = config === null ? [] : partsOf(config, schema);
  if (!liveParts?.length || !configParts) return config;

  const groups = groupParts(liveParts);
  const merged = configParts.map(({ step, value }) => {
    const [only, ...twins] = groups.get(step) ?? [];
    return { step, value: twins.length > 0 ? value : overlay(only, value, schemaAt(schema, step)) };
  });
  // In a map, a repeated key keeps its first place and its last value.
  return assemble(schema.items ? interleave(liveParts, merged) : [...liveParts, ...merged], schema);
}

/** Keeps the config's order, and puts each item that only `live` has as near as possible to its old position. */
function interleave(live: readonly Part[], config: readonly Part[]): Part[] {
  const liveSteps = new Set(live.map(({ step }) => step));
  const places = new Map(config.map(({ step }, place) => [step, place]));
  const shared = config.filter(({ step }) => liveSteps.has(step));
  const runs: (readonly Part[])[] = [];
  let awaited = 0;
  let written = 0;
  for (const part of live) {
    const place = places.get(part.step);
    if (place === undefined) runs.push([part]);
    else if (part.step === shared[awaited]?.step) {
      runs.push(config.slice(written, place + 1));
      awaited++;
      written = place + 1;
    }
  }
  return [...runs.flat(), ...config.slice(written)];
}
