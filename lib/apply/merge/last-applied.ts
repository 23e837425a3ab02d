import { canonicalJson, isObject, type JsonObject, parseClusterJson } from "../../base/json.ts";
import { annotation } from "../../kube/manifest.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import { escapeAsGo } from "./field-set.ts";

/** The manifest that the last client-side apply left in the object's annotation, if there is a readable one. */
export function lastAppliedIn(live: JsonObject): JsonObject | undefined {
  const text = annotation(live, LAST_APPLIED);
  if (!text) return undefined;
  try {
    const applied = parseClusterJson(text);
    return isObject(applied) ? applied : undefined;
  } catch {
    return undefined;
  }
}

/** The annotation's text, byte for byte as kubectl writes it. */
export function lastAppliedText(manifest: JsonObject): string {
  return `${escapeAsGo(canonicalJson(manifest))}\n`;
}
