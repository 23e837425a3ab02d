import { SYNC_OPTIONS_ANNOTATION } from "../argo/application/sync-options.ts";
import { invalidInput, within } from "../base/failure.ts";
import { textAt } from "../base/json.ts";
import { type ObjectReference, objectKey, referenceTo } from "../kube/identity.ts";
import {
  describeManifest,
  describeObject,
  type Manifest,
  type ManifestInFile,
  placeOfDeclarations,
} from "../kube/manifest.ts";
import { readJson } from "../kube/yaml/documents.ts";
import { isSecret } from "../secrets/secret.ts";
import {
  type DeclaredCondition,
  type DeclaredInput,
  type DeclaredOutput,
  type DeclaredStore,
  hasDeclarations,
  readDeclarations,
} from "./declarations.ts";
import { checkTargets } from "./fill.ts";
import { inDependencyOrder } from "./graph.ts";
import { type Condition, type Consumer, INPUTS_ANNOTATION, type Input, readsSource } from "./input.ts";

/** Names the ApplicationConfiguration that an object came from. Output names are scoped to a configuration. */
export const CONFIGURATION_LABEL = "app.oam.dev/name";

type Producer = { readonly object: ManifestInFile; readonly output: DeclaredOutput };

/**
 * Turns one application's annotations into each consumer's `inputs`, and adds the stores that only an `outputStore`
 * names. Throws on every mistake that can be found without a cluster, so that it is found before anything is applied.
 */
export function linkDependencies<Each extends ManifestInFile>(objects: readonly Each[]): (Each & Consumer)[] {
  const declaring = objects
    .filter(({ manifest }) => hasDeclarations(manifest))
    .map((object) => ({
      object,
      ...within(placeOfDeclarations(object), () => readDeclarations(object.manifest)),
    }));
  if (declaring.length === 0) return [...objects];

  const inputsOf = new Map<Each, Input[]>(objects.map((object) => [object, []]));
  const named = objects.filter(({ manifest }) => manifest.metadata.name);
  const byKey = new Map(named.map((object) => [objectKey(object.manifest), object]));
  const inGit = new Set(byKey.keys());
  const producers = new Map<string, Producer[]>();

  for (const { object, outputs } of declaring) {
    within(placeOfDeclarations(object), () => {
      for (const output of outputs) {
        producers.set(output.name, withProducer(producers.get(output.name) ?? [], { object, output }));
        if (!output.outputStore) continue;
        const reference = storeBeside(object.manifest, output.outputStore);
        const key = objectKey(reference);
        const store = byKey.get(key) ?? { ...object, manifest: emptyStore(reference) };
        byKey.set(key, store);
        const source = sourceOf({ object, output });
        const writes = storeInputs(output.outputStore, source, output.fieldPath).map((input) => ({
          ...input,
          ...(inGit.has(key) && { optional: true as const }),
        }));
        inputsOf.set(store, [...(inputsOf.get(store) ?? []), ...writes]);
      }
    });
  }

  for (const { object, inputs } of declaring) {
    const linked = within(placeOfDeclarations(object), () =>
      inputs.flatMap((input) => linkInput(input, object.manifest, producers, byKey)),
    );
    inputsOf.set(object, [...linked, ...(inputsOf.get(object) ?? [])]);
  }

  const all = [...inputsOf].map(([object, inputs]): Each & Consumer => {
    within(placeOfDeclarations(object), () => checkTargets(object.manifest, inputs));
    return inputs.length > 0 ? { ...object, inputs } : object;
  });
  return withSecretsMarked(all);
}

/**
 * Whether two objects come from one configuration. Configurations in different namespaces may have the same name, and a
 * cluster-scoped object may belong to either.
 */
function shareOutputNames(a: Manifest, b: Manifest): boolean {
  const [ours, theirs] = [a, b].map((each) => textAt(each, "metadata", "labels", CONFIGURATION_LABEL));
  const here = a.metadata.namespace;
  const there = b.metadata.namespace;
  return ours === theirs && (!ours || !here || !there || here === there);
}

function withProducer(namesakes: readonly Producer[], producer: Producer): Producer[] {
  const { manifest } = producer.object;
  if (!manifest.metadata.name) throw invalidInput("an object with outputs needs a metadata.name");
  const twin = namesakes.find(({ object }) => shareOutputNames(object.manifest, manifest));
  if (twin) {
    const name = JSON.stringify(producer.output.name);
    throw invalidInput(`duplicate output ${name}: ${placeOfDeclarations(twin.object)} has one of that name`);
  }
  // An output that nothing reads yet is checked all the same.
  sourceOf(producer);
  return [...namesakes, producer];
}

function findProducer(
  name: string,
  consumer: Manifest,
  producers: ReadonlyMap<string, Producer[]>,
): Producer {
  const namesakes = producers.get(name) ?? [];
  const near = namesakes.filter(({ object }) => shareOutputNames(object.manifest, consumer));
  const [found, other] = near.length > 0 ? near : namesakes;
  if (!found) {
    const known = [...producers.keys()].slice(0, 20).join(", ") || "none";
    throw invalidInput(`unknown output ${JSON.stringify(name)}; this application has: ${known}`);
  }
  if (!other) return found;
  const both = [found, other].map(({ object }) => describeManifest(object.manifest)).join(" and ");
  throw invalidInput(`${both} both have an output ${JSON.stringify(name)}`);
}

type OutputSource = Pick<Input, "output" | "from" | "fieldPath" | "conditions">;

function sourceOf({ object, output: { name, fieldPath, conditions } }: Producer): OutputSource {
  return {
    output: name,
    from: referenceTo(object.manifest),
    ...(fieldPath && { fieldPath }),
    conditions: within(`output ${name}`, () => toConditions(conditions, fieldPath)),
  };
}

function linkInput(
  { valueFrom, toFieldPaths, strategyMergeKeys, conditions, inputStore }: DeclaredInput,
  consumer: Manifest,
  producers: ReadonlyMap<string, Producer[]>,
  own: ReadonlyMap<string, ManifestInFile>,
): Input[] {
  const inputs: Input[] = [];
  if (valueFrom) {
    const offer = sourceOf(findProducer(valueFrom.dataOutputName, consumer, producers));
    if (toFieldPaths.length > 0 && !offer.fieldPath)
      throw invalidInput(`output ${offer.output} has no fieldPath, so it has no value for toFieldPaths`);
    inputs.push({ ...offer, toFieldPaths, ...(strategyMergeKeys && { mergeKeys: strategyMergeKeys }) });
  }
  if (inputStore) {
    const reference = storeBeside(consumer, inputStore);
    const store = own.get(objectKey(reference));
    if (!store)
      throw invalidInput(
        `inputStore: ${describeObject(reference)} is not in this application, and no outputStore of it writes there`,
      );
    const source = { output: `store ${inputStore.name}`, from: referenceTo(store.manifest), conditions: [] };
    inputs.push(...storeInputs(inputStore, source));
  }
  const gates = toConditions(conditions);
  return inputs.map((input, index) => (index === 0 && gates.length > 0 ? { ...input, gates } : input));
}

/** One input for each operation. */
function storeInputs({ operations }: DeclaredStore, source: OutputSource, outputPath?: string): Input[] {
  const { output, from } = source;
  return operations.map(({ op, toFieldPath, toDataPath, value, valueFrom, conditions }) => {
    const isRemoval = op === "delete" && toDataPath;
    const fieldPath = value || isRemoval ? undefined : valueFrom?.fieldPath;
    if (!value && !fieldPath && !isRemoval)
      throw invalidInput(`the operation on ${toFieldPath} needs value or valueFrom.fieldPath`);
    return {
      output,
      from,
      ...(fieldPath && { fieldPath }),
      conditions: [...source.conditions, ...toConditions(conditions, fieldPath || outputPath)],
      toFieldPaths: [toFieldPath],
      operation: { op, ...(toDataPath && { toDataPath }), ...(value && { value: readJson(value, "value") }) },
    };
  });
}

function toConditions(declared: readonly DeclaredCondition[], ownPath?: string): Condition[] {
  return declared.map(({ op, value, valueFrom, ...condition }) => {
    const fieldPath = condition.fieldPath || ownPath;
    if (!fieldPath) throw invalidInput(`the condition ${op} needs a fieldPath`);
    if (value !== undefined && value !== "") return { op, fieldPath, value };
    return { op, fieldPath, ...(valueFrom?.fieldPath && { valueFrom: valueFrom.fieldPath }) };
  });
}

function storeBeside({ metadata: { namespace } }: Manifest, { apiVersion, kind, name }: DeclaredStore) {
  if (!namespace) throw invalidInput("a store is in its user's namespace, and this object has none");
  return { apiVersion, kind, namespace, name };
}

/** A store for an `outputStore`. It is never pruned: others may have created it, or keep their own keys in it. */
function emptyStore({ apiVersion, kind, ...metadata }: ObjectReference): Manifest {
  const annotations = { [INPUTS_ANNOTATION]: "[]", [SYNC_OPTIONS_ANNOTATION]: "Prune=false" };
  return { apiVersion, kind, metadata: { ...metadata, annotations } };
}

/**
 * Marks the inputs that read a Secret, or an object that a Secret's value flows into. A controller may copy that value
 * anywhere in its object, so all the object's outputs are secret too.
 */
function withSecretsMarked<Each extends Consumer>(objects: readonly Each[]): Each[] {
  const tainted = new Set<string>();
  const isSecretInput = (input: Input) =>
    readsSource(input) && (isSecret(input.from) || tainted.has(objectKey(input.from)));
  for (const { manifest, inputs = [] } of inDependencyOrder(objects)) {
    if (inputs.some((input) => isSecretInput(input) && input.fieldPath && input.toFieldPaths.length > 0))
      tainted.add(objectKey(manifest));
  }
  const mark = (input: Input): Input => (isSecretInput(input) ? { ...input, secret: true } : input);
  return objects.map((object) => (object.inputs ? { ...object, inputs: object.inputs.map(mark) } : object));
}
