// A Secret's live values may differ from Git's, and other objects may hold copies of them.

import { type Json, type JsonObject, mapValues, objectAt } from "../../base/json.ts";
import { compileSensitive } from "../../secrets/sensitive.ts";
import { compileTraces } from "../../secrets/traces.ts";

/** Recognises the values of the Secrets among `objects`. */
export function compileLiveSecrets(objects: readonly (JsonObject | null | undefined)[]) {
  const secrets = objects.flatMap((live) =>
    live?.apiVersion === "v1" && live.kind === "Secret"
      ? [mapValues(objectAt(live, "data"), (base64) => `${base64 ?? ""}`)]
      : [],
  );
  const encoded = secrets.flatMap((data) => Object.values(data));
  const holdsTrace = compileTraces(encoded);
  // A value that is too short to be found inside a text is still recognised as a whole text.
  const whole = new Set(encoded.flatMap((base64) => Buffer.from(base64, "base64").toString().trim() || []));

  function holdsSecret(value: Json): boolean {
    if (typeof value === "string") return whole.has(value.trim()) || holdsTrace(value);
    if (typeof value !== "object" || value === null) return holdsTrace(`${value}`);
    return Object.entries(value).some(([key, part]) => holdsTrace(key) || holdsSecret(part));
  }
  return { holdsSecret, sensitiveIn: compileSensitive(secrets) };
}
