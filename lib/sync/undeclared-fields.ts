import type { Application } from "../argo/application/application.ts";
import { skipsValidation } from "../argo/application/sync-options.ts";
import { isList, isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";

/** `Validate=false`. As in Argo CD, it has no effect with `ServerSideApply=true`. */
export function dropsUnknownFields(manifest: Manifest, application: Application): boolean {
  return skipsValidation(manifest, application.spec.syncPolicy?.syncOptions ?? []);
}

const UNDECLARED = /(?:: |^ *)(\.[^\n]*): field not declared in schema$/gm;
/** The key of a list item, as in `.ports[name="a]b"]`. */
const ITEM_KEY = /\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]/g;

/**
 * The object without the fields that the API server's message calls undeclared. A server-side apply cannot be told to
 * ignore them, and only the server knows its own schema. It names one field of each map at a time.
 */
export function withoutUndeclaredFields(object: JsonObject, message: string): JsonObject {
  // All items of a list have one schema, so which item was meant does not matter.
  const paths = new Set(
    [...message.matchAll(UNDECLARED)].map(([, path = ""]) => path.replace(ITEM_KEY, "[]")),
  );
  function strip(value: Json, path: string): Json {
    if (isList(value)) return value.map((item) => strip(item, `${path}[]`));
    if (!isObject(value)) return value;
    const declared = Object.entries(value).filter(([name]) => !paths.has(`${path}.${name}`));
    return Object.fromEntries(declared.map(([name, child]) => [name, strip(child, `${path}.${name}`)]));
  }
  return strip(object, "") as JsonObject;
}
