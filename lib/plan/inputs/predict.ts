import { attempt, Failure } from "../../base/failure.ts";
import { parsePath, readPath } from "../../base/field-path.ts";
import { equal, type Json, objectAt, without } from "../../base/json.ts";
import { inDependencyOrder } from "../../dataflow/graph.ts";
import { type Consumer, INPUTS_ANNOTATION, type Input, OUTPUTS_ANNOTATION } from "../../dataflow/input.ts";
import { waiting } from "../../dataflow/readiness.ts";
import {
  type InputResult,
  type LiveLookup,
  resolveInputs,
  type Unsatisfied,
} from "../../dataflow/resolve.ts";
import { type Secrecy, secrecyAmong } from "../../dataflow/secrecy.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { targetsOf } from "../../guard/claims/inputs.ts";
import { objectKey } from "../../kube/identity.ts";
import { describeObject } from "../../kube/manifest.ts";
import { isSecret } from "../../secrets/secret.ts";
import { type DiffOptions, diffObjects } from "../objects/diff-objects.ts";
import { type PredictedInput, withPredictedInputs } from "./values.ts";

/** Both sides of a plan, with values or unknowns where their inputs write. */
export type InputPrediction = {
  readonly old: readonly RenderedObject[];
  readonly next: readonly RenderedObject[];
  readonly unsatisfied: readonly Unsatisfied[];
  readonly notes: readonly string[];
  /** Notes on the consumers whose new values come only after their sources are updated. */
  readonly late: readonly string[];
  /** By `objectKey`: the objects whose live values may be secret. */
  readonly secretive: ReadonlySet<string>;
  /** The objects that cannot be compared with their live state: the `secretive` objects, and those with unknown inputs. */
  readonly incomparable: ReadonlySet<string>;
};

export type LookFor = (consumer: Consumer) => LiveLookup;

const GIT_ALONE: LookFor = () => () => ({ state: "unreadable", reason: "Git alone does not tell" });

/** Resolves both sides against the cluster as it is now, so that only the change makes them differ. */
export async function predictInputs(
  old: readonly RenderedObject[],
  next: readonly RenderedObject[],
  options: DiffOptions,
  lookFor = GIT_ALONE,
): Promise<InputPrediction> {
  const secretive = new Set<string>();
  const incomparable = new Set<string>();
  if (![...old, ...next].some(({ inputs }) => inputs))
    return { old, next, unsatisfied: [], notes: [], late: [], secretive, incomparable };

  const secrecy = secrecyAmong(old, next);
  const inOld = new Set(old.map(({ manifest }) => objectKey(manifest)));
  const resolve = (object: RenderedObject) => resolveOne(object, secrecy, inOld, lookFor);
  function filled(object: RenderedObject, predicted: readonly PredictedInput[]): RenderedObject {
    const id = objectKey(object.manifest);
    if (secrecy.holdsSecret(object)) secretive.add(id);
    if (predicted.some(({ input, value }) => value === undefined && input.toFieldPaths.length > 0))
      incomparable.add(id);
    return withPredictedInputs(object, predicted);
  }

  const earlier = new Map<string, { was: RenderedObject; predicted: PredictedInput[] }>();
  const inputsInNext = new Map(next.map((object) => [objectKey(object.manifest), object.inputs]));
  const before = old.map((object) => {
    const staying = inputsInNext.get(objectKey(object.manifest)) ?? [];
    const predicted = resolve(object).readings.map((reading) => ({
      ...predictInput(reading, object, false),
      isChanging: !staying.some((other) => writeAlike(other, reading.input)),
    }));
    const was = filled(object, predicted);
    earlier.set(objectKey(object.manifest), { was, predicted });
    return was;
  });
  const sources = new Set(next.flatMap(({ inputs = [] }) => inputs.map(({ from }) => objectKey(from))));
  const changed = new Map<string, SourceChange>();
  const after = new Map<RenderedObject, RenderedObject>();
  const unsatisfied: Unsatisfied[] = [];
  const notes: string[] = [];
  const late = new Set<string>();

  for (const object of inDependencyOrder(next)) {
    const { was, predicted: known = [] } = earlier.get(objectKey(object.manifest)) ?? {};
    const resolution = resolve(object);
    unsatisfied.push(...resolution.unsatisfied);
    const predicted = resolution.readings.map((reading) => {
      const { input, obstacle } = reading;
      const source = objectKey(input.from);
      if (!obstacle && input.fieldPath && !inOld.has(source)) notes.push(describeAdopted(input));
      const update = changed.get(source);
      const isStale = update !== undefined && mayAlter(update, input);
      if (isStale && was && !input.secret && input.toFieldPaths.length > 0)
        late.add(describeLate(object, input));
      const kept = isStale ? undefined : known.find((other) => writeAlike(other.input, input));
      if (kept) return kept;
      const fresh = predictInput(reading, object, isStale);
      // Without the suffix, the new operation's unknown could equal the old operation's, and hide the change.
      const isEdited = was && input.operation && !known.some((other) => writeAlike(other.input, input));
      return isEdited ? { ...fresh, waitsFor: `${fresh.waitsFor}, for a changed operation` } : fresh;
    });
    const now = filled(object, predicted);
    after.set(object, now);
    if (was && sources.has(objectKey(object.manifest)) && (await differs({ was, now }, options)))
      changed.set(objectKey(object.manifest), { was, now });
  }
  return {
    old: before,
    next: next.map((object) => after.get(object) ?? object),
    unsatisfied,
    notes: [...new Set(notes)],
    late: [...late],
    secretive,
    incomparable: new Set([...incomparable, ...secretive]),
  };
}

/** Resolves one object's inputs, with exactly one result for each input. */
function resolveOne(object: RenderedObject, secrecy: Secrecy, inOld: ReadonlySet<string>, lookFor: LookFor) {
  const isGuarded = secrecy.holdsSecret(object);
  const inputs = (object.inputs ?? []).map((input): Input => {
    const isHidden = secrecy.readsSecret(input) || (isGuarded && input.gates);
    return isHidden ? { ...input, secret: true } : input;
  });
  const look = lookFor(object);
  const { readings, unsatisfied } = resolveInputs({ manifest: object.manifest, inputs }, (reference) => {
    const live = look(reference);
    const key = objectKey(reference);
    if (!("reason" in live) || inOld.has(key)) return live;
    // Unless the cluster says otherwise, what is new in Git does not exist.
    return key === objectKey(object.manifest) ? { state: "absent" } : waiting("this change creates it");
  });
  return { readings: readings.filter((reading) => !("isGate" in reading)), unsatisfied };
}

/** `isStale`: the change updates the source, so the source's current value cannot be relied on. */
function predictInput(reading: InputResult, { manifest }: RenderedObject, isStale: boolean): PredictedInput {
  const { input } = reading;
  const { from, fieldPath, operation, secret } = input;
  const source = describeObject(from);
  const waitsFor = secret
    ? `the sync reads ${fieldPath ?? input.output} from ${isStale ? "the updated " : ""}${source}`
    : `${source} is ${isStale ? "updated and " : ""}ready${fieldPath ? ` with ${fieldPath}` : ""}`;
  const open = { input, waitsFor, isChanging: true };
  // The operation edits a Secret's value, which is masked here, so the result is unknown.
  if (operation?.toDataPath && isSecret(manifest)) return open;
  if (!fieldPath) return { ...open, value: operation?.value ?? null };
  return reading.obstacle || secret || isStale ? open : { ...open, value: reading.value };
}

function describeAdopted({ output, from }: Input): string {
  return `${output} is read from ${describeObject(from)} as it is now, and may change once the sync takes that over`;
}

function describeLate({ manifest }: RenderedObject, { output }: Input): string {
  return `${manifest.kind} ${manifest.metadata.name}: a new value of ${output} does not start a sync by Argo CD; if one comes, driftgate status says how to fill it in`;
}

/** Whether two inputs write the same value to the same place. Conditions only decide when, so they are ignored. */
function writeAlike(a: Input, b: Input): boolean {
  const essence = ({ from, fieldPath = "", toFieldPaths, mergeKeys = [], operation }: Input): Json => [
    [objectKey(from), fieldPath],
    [toFieldPaths, mergeKeys, operation ?? null],
  ];
  return equal(essence(a), essence(b));
}

type SourceChange = { readonly was: RenderedObject; readonly now: RenderedObject };

/** Whether the change updates a source. Its data annotations are ignored: adding an output changes no other output. */
async function differs({ was, now }: SourceChange, options: DiffOptions): Promise<boolean> {
  const bare = (object: RenderedObject): RenderedObject => {
    const { metadata } = object.manifest;
    const annotations = without(objectAt(metadata, "annotations"), [OUTPUTS_ANNOTATION, INPUTS_ANNOTATION]);
    return { ...object, manifest: { ...object.manifest, metadata: { ...metadata, annotations } } };
  };
  const [resource] = await diffObjects([bare(was)], [bare(now)], { ...options, liveOf: undefined });
  return resource?.action !== "same";
}

/**
 * Whether an update may change the field that an input reads. A controller may change any field in response, except a
 * scalar that Git sets to the same value as before.
 */
function mayAlter({ was, now }: SourceChange, input: Input): boolean {
  if (!input.fieldPath) return false;
  const [stored = ""] = targetsOf(now.manifest, [{ ...input, toFieldPaths: [input.fieldPath] }]);
  const path = parsePath(stored);
  const [before, after] = [was, now].map(({ manifest }) => attempt(() => readPath(manifest, path)));
  const isSetInGit = path[0] !== "status" && !(before instanceof Failure) && typeof before !== "object";
  return !(isSetInGit && before !== undefined && before === after);
}
