import { digest } from "../../base/digest.ts";
import { Failure, invalidInput, within } from "../../base/failure.ts";
import { at, isObject, type JsonObject, objectAt, without } from "../../base/json.ts";
import { groupKind } from "../../kube/catalog.ts";
import { type Manifest, type ManifestInFile, placeOf, toManifests } from "../../kube/manifest.ts";
import { LAST_APPLIED } from "../../secrets/secret.ts";
import { INPUTS_ANNOTATION, OUTPUTS_ANNOTATION } from "../input.ts";
import { CONFIGURATION_LABEL } from "../link.ts";
import type { ExpansionBudget } from "./budget.ts";
import type { Library } from "./library.ts";
import { lowerData } from "./lower.ts";
import { SCOPES_ANNOTATION, workloadReference } from "./scopes.ts";
import type { Component, ConfiguredComponent, Data } from "./shapes.ts";

type Context = {
  readonly configuration: ManifestInFile;
  readonly library: Library;
  readonly budget: ExpansionBudget;
};

const NOT_INHERITED = [OUTPUTS_ANNOTATION, INPUTS_ANNOTATION, SCOPES_ANNOTATION, LAST_APPLIED];
const NO_HISTORY = "Git holds no history of a Component's revisions";
const MAX_LABEL_LENGTH = 63;
const HASH_LENGTH = 8;

/** Expands one of a configuration's `components`. A workload gets its Component's file, a trait the configuration's. */
export function expandComponent(entry: ConfiguredComponent, context: Context) {
  const { configuration, library, budget } = context;
  const name = componentNameOf(entry);
  const component = library.component(name, configuration.manifest.metadata.namespace);
  budget.object(component.spec.workload);
  const written = withParameters(component.spec, entry.parameterValues, budget);
  const workload = within(`${placeOf(component.object)}: spec.workload`, () => toNamed(written, name));

  const turns = new Map<string, number>();
  const traits = entry.traits.map((given, index) =>
    within(`traits[${index}]`, (): ManifestInFile => {
      budget.object(given.trait);
      let trait = toNamed(given.trait, name);
      if (!hasName(given.trait)) {
        const turn = (turns.get(groupKind(trait)) ?? 0) + 1;
        turns.set(groupKind(trait), turn);
        const identity = [
          configuration.manifest.metadata.name,
          workloadKey(workload),
          groupKind(trait),
          turn,
        ];
        trait = toNamed(given.trait, traitName(name, trait.kind, identity));
      }
      const definition = library.definition("TraitDefinition", trait);
      const { revisionEnabled, workloadRefPath } = definition?.spec ?? {};
      if (revisionEnabled && !hasName(written)) {
        const cause = `${trait.kind} has revisionEnabled, which names the workload after its revision`;
        throw new Failure("unsupported", `${cause}, and ${NO_HISTORY}; give the workload a metadata.name`);
      }
      if (workloadRefPath) {
        trait = within(`cannot write workloadRefPath ${workloadRefPath}`, () =>
          toNamed(budget.write(trait, workloadRefPath, workloadReference(workload)), name),
        );
      }
      return {
        ...configuration,
        manifest: withConfigurationMetadata(trait, { component: name, type: "TRAIT", data: given }, context),
        ...(definition && { alsoFrom: [definition.object.file] }),
      };
    }),
  );

  const manifest = withConfigurationMetadata(
    workload,
    { component: name, type: "WORKLOAD", data: entry },
    context,
  );
  return { workload: { ...component.object, manifest, alsoFrom: [configuration.file] }, traits };
}

function componentNameOf({ componentName, revisionName }: ConfiguredComponent): string {
  if (componentName && revisionName) throw invalidInput("give componentName or revisionName, not both");
  if (revisionName)
    throw new Failure("unsupported", `revisionName ${revisionName}: ${NO_HISTORY}; use componentName`);
  if (!componentName) throw invalidInput("componentName is missing");
  return componentName;
}

const hasName = (object: JsonObject) => Boolean(at(object, "metadata", "name"));
const workloadKey = (workload: Manifest) => [groupKind(workload), workload.metadata.name];

function toNamed(object: JsonObject, name: string): Manifest {
  const metadata = object.metadata ?? {};
  if (!isObject(metadata)) throw invalidInput("metadata must be a map");
  const [manifest] = toManifests({ ...object, metadata: { ...metadata, name: metadata.name || name } });
  if (!manifest || manifest.kind !== object.kind) throw invalidInput("expected one object, and not a list");
  return manifest;
}

/** The hash covers the trait's position and not its content, so an edit is an update. The name is valid for a Service. */
function traitName(component: string, kind: string, identity: unknown): string {
  const words = `${component}-${kind.toLowerCase()}`.slice(0, MAX_LABEL_LENGTH - HASH_LENGTH - 1);
  return `${words.replace(/[.-]+$/, "")}-${digest(identity).slice(0, HASH_LENGTH)}`;
}

/** Gives a workload or trait its configuration's namespace, labels and annotations, and its data declarations. */
function withConfigurationMetadata(
  object: Manifest,
  { component, type, data }: { component: string; type: "WORKLOAD" | "TRAIT"; data: Data },
  { configuration: { manifest: parent }, budget }: Context,
): Manifest {
  const { name = "", namespace } = parent.metadata;
  const tooLong = [name, component].find(({ length }) => length > MAX_LABEL_LENGTH);
  if (tooLong)
    throw invalidInput(`${tooLong} becomes a label, which has at most ${MAX_LABEL_LENGTH} characters`);
  const labels = {
    ...budget.copy(objectAt(parent, "metadata", "labels")),
    ...objectAt(object, "metadata", "labels"),
    [CONFIGURATION_LABEL]: name,
    "app.oam.dev/component": component,
    "app.oam.dev/resourceType": type,
  };
  const annotations = {
    ...budget.copy(without(objectAt(parent, "metadata", "annotations"), NOT_INHERITED)),
    ...objectAt(object, "metadata", "annotations"),
    ...lowerData(object, data, parent, budget),
  };
  return {
    ...object,
    metadata: {
      ...without(object.metadata, ["namespace"]),
      ...(namespace && { namespace }),
      labels,
      ...(Object.keys(annotations).length > 0 && { annotations }),
    },
  };
}

/** A Component's workload with an entry's values. A Failure names the parameter, and never its value. */
function withParameters(
  { workload, parameters }: Component,
  given: ConfiguredComponent["parameterValues"],
  budget: ExpansionBudget,
): JsonObject {
  const declared = byName(parameters, "declared");
  const values = byName(given, "given");
  const stray = given.find(({ name }) => !declared.has(name));
  if (stray) {
    const known = [...declared.keys()].slice(0, 20).join(", ") || "none";
    throw invalidInput(`unknown parameter ${JSON.stringify(stray.name)}; the Component has: ${known}`);
  }

  let written = workload;
  for (const { name, fieldPaths, required } of parameters) {
    const value = values.get(name)?.value;
    if (value === undefined && required) throw invalidInput(`parameter ${JSON.stringify(name)} is required`);
    if (value === undefined) continue;
    for (const fieldPath of fieldPaths) {
      written = within(`parameter ${JSON.stringify(name)} cannot write ${fieldPath}`, () =>
        budget.write(written, fieldPath, value),
      );
    }
  }
  return written;
}

function byName<Item extends { name: string }>(items: readonly Item[], verb: string): Map<string, Item> {
  const named = new Map<string, Item>();
  for (const item of items) {
    if (named.has(item.name)) throw invalidInput(`parameter ${JSON.stringify(item.name)} is ${verb} twice`);
    named.set(item.name, item);
  }
  return named;
}
