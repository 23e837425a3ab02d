import { invalidInput, within } from "../../base/failure.ts";
import { groupBy, textAt } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { createCatalog, type ObjectType } from "../../kube/catalog.ts";
import { type ManifestInFile, placeOf, splitApiVersion } from "../../kube/manifest.ts";
import {
  type Component,
  componentShape,
  type Definition,
  definitionShape,
  type OamKind,
  oamKindOf,
} from "./shapes.ts";

type Found<Spec> = { readonly object: ManifestInFile; readonly spec: Spec };

/** The Components and definitions of one application. If two have the same name, the last wins. */
export type Library = {
  component(name: string, namespace: string | undefined): Found<Component>;
  definition(kind: "TraitDefinition" | "ScopeDefinition", type: ObjectType): Found<Definition> | undefined;
};

/** Of objects with one name, those that a configuration in `namespace` can mean. No namespace means the destination's. */
export function visibleFrom<Each extends ManifestInFile>(
  namesakes: readonly Each[],
  namespace: string | undefined,
): Each[] {
  const exact = namesakes.filter(({ manifest }) => manifest.metadata.namespace === namespace);
  if (exact.length > 0) return exact;
  const possible = namesakes.filter(({ manifest }) => !namespace || !manifest.metadata.namespace);
  const namespaces = new Set(possible.map(({ manifest }) => manifest.metadata.namespace));
  if (namespaces.size <= 1) return possible;
  const { kind, metadata } = possible[0]?.manifest ?? {};
  throw invalidInput(
    `${kind} ${metadata?.name} is in several namespaces (${[...namespaces].join(", ")}); give the configuration one`,
  );
}

export function openLibrary(objects: readonly ManifestInFile[]): Library {
  const kindOf = createCatalog(objects.map(({ manifest }) => manifest));
  const ofKind = (kind: OamKind) => objects.filter(({ manifest }) => oamKindOf(manifest) === kind);

  const components = groupBy(ofKind("Component"), ({ manifest }) => manifest.metadata.name);

  // A definition is found by its own name, or by its `definitionRef`.
  const definitions = new Map<string, Found<Definition>>();
  for (const object of [...ofKind("TraitDefinition"), ...ofKind("ScopeDefinition")]) {
    const { manifest } = object;
    const spec = within(placeOf(object), () => validate(definitionShape, manifest)).spec ?? {};
    for (const name of [manifest.metadata.name, textAt(manifest, "spec", "definitionRef", "name")])
      if (name) definitions.set(`${manifest.kind} ${name}`, { object, spec });
  }

  return {
    component(name, namespace) {
      const object = visibleFrom(components.get(name) ?? [], namespace).at(-1);
      if (!object) {
        const where = components.has(name) ? `in namespace ${namespace}` : "in this application";
        throw invalidInput(`there is no Component ${JSON.stringify(name)} ${where}`);
      }
      return { object, spec: within(placeOf(object), () => validate(componentShape, object.manifest)).spec };
    },
    definition(kind, type) {
      const { group } = splitApiVersion(type.apiVersion);
      return definitions.get(`${kind} ${kindOf(type).plural}${group && `.${group}`}`);
    },
  };
}
