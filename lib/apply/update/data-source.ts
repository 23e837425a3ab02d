import { at, type JsonObject } from "../../base/json.ts";
import { edit, fill } from "../../kube/schema/fill.ts";

const SOURCES = ["dataSource", "dataSourceRef"];

/** The server copies each of a claim's two source fields to the other. It does not do so in a template. */
export function withBothSources(claim: JsonObject): JsonObject {
  const [source, reference] = SOURCES.map((name) => at(claim, "spec", name));
  if (source === undefined && reference === undefined) return claim;
  const isLocal = !at(reference, "namespace");
  return edit(claim, "spec", (spec) =>
    fill(spec, { dataSource: isLocal ? reference : undefined, dataSourceRef: source }),
  );
}

/** The applier does not own the server's copy, which brings a dropped source back. */
export function withKeptSource(old: JsonObject, next: JsonObject): JsonObject {
  const sourcesOf = (claim: JsonObject) => SOURCES.filter((name) => at(claim, "spec", name) !== undefined);
  const stored = withBothSources(old);
  const copy = sourcesOf(stored).find((name) => !sourcesOf(old).includes(name));
  if (!copy || sourcesOf(next).length > 0) return next;
  return edit(next, "spec", (spec) => fill(spec, { [copy]: at(stored, "spec", copy) }));
}
