import type { Named } from "../../../argo/application/metadata.ts";
import { parseTokenReference } from "../../../argo/appset/generators/plugin.ts";
import { at, isList, isObject, type Json, type JsonObject, textAt } from "../../../base/json.ts";
import { applicationId } from "../../../kube/identity.ts";
import type { Manifest } from "../../../kube/manifest.ts";

/** One key of a Secret. */
export type Reference = Named & { readonly key: string };

// A templated name is known only once its generator runs.
const isName = (text: string | undefined): text is string => !!text && /^[a-z\d][a-z\d.-]*$/.test(text);

/** Every map in a set's generators, but for users' own data. */
function mapsIn(value: Json | undefined): JsonObject[] {
  if (isList(value)) return value.flatMap(mapsIn);
  if (!isObject(value)) return [];
  const parts = Object.entries(value).filter(
    ([key]) => !["elements", "template", "values", "input"].includes(key),
  );
  return [value, ...parts.flatMap(([, part]) => mapsIn(part))];
}

/** The ConfigMaps and tokens that these sets' generators name, each once. */
export function generatorReferences(sets: readonly Manifest[]): { configMaps: Named[]; tokens: Reference[] } {
  const [configMaps, tokens] = [new Map<string, Named>(), new Map<string, Reference>()];
  for (const set of sets) {
    const { namespace = "" } = set.metadata;
    for (const map of mapsIn(at(set, "spec", "generators"))) {
      const name =
        textAt(map, "configMapRef") ??
        textAt(map, "configMapRef", "name") ??
        textAt(map, "caRef", "configMapName");
      if (isName(name)) configMaps.set(applicationId({ namespace, name }), { namespace, name });
      const [secret, key] = [textAt(map, "tokenRef", "secretName"), textAt(map, "tokenRef", "key")];
      if (isName(secret) && key)
        tokens.set(`${namespace}/${secret}/${key}`, { namespace, name: secret, key });
    }
  }
  return { configMaps: [...configMaps.values()], tokens: [...tokens.values()] };
}

/** The token that a plugin's ConfigMap names. */
export function tokenReference(configMap: Manifest): Reference | undefined {
  const token = parseTokenReference(textAt(configMap, "data", "token")?.trim() ?? "");
  return token && { namespace: configMap.metadata.namespace ?? "", name: token.secret, key: token.key };
}
