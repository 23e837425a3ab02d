import type { Json, JsonObject } from "../base/json.ts";
import { type ObjectReference, referenceTo } from "../kube/identity.ts";
import { describeObject, type Manifest } from "../kube/manifest.ts";
import { isSecret } from "../secrets/secret.ts";
import { fill } from "./fill.ts";
import { type Consumer, type Input, isHidden, readsSource } from "./input.ts";
import { type Obstacle, orObstacle, readGates, readOutput, waiting } from "./readiness.ts";

/** What is known of a live object. */
export type LookupResult =
  /** `unconfirmed`: the object comes from a proposed write, which a later admission check may have refused. */
  | { readonly state: "present"; readonly object: JsonObject; readonly unconfirmed?: true }
  | { readonly state: "absent" }
  | Obstacle;

export type LiveLookup = (object: ObjectReference) => LookupResult;

type End = Omit<ObjectReference, "namespace">;

/** An input in `status.dependency`. */
export type Edge = {
  readonly output: string;
  readonly from: End & { readonly fieldPath?: string };
  readonly to: End & { readonly fieldPaths: readonly string[] };
};

/** An input that is not met, and why. */
export type Unsatisfied = Edge & Obstacle;

export type InputResult = { readonly input: Input } & (
  | { readonly value: Json; readonly unconfirmed?: true; readonly obstacle?: undefined }
  /** `isGate`: the value may be ready, but the consumer's own state forbids an update. */
  | { readonly obstacle: Obstacle; readonly isGate?: true }
);

export type Resolution = {
  /** The manifest with each met input filled in. It may hold secrets, if any input is `secret`. */
  readonly manifest: Manifest;
  readonly readings: readonly InputResult[];
  readonly unsatisfied: readonly Unsatisfied[];
  /** A required input is not met, so the object must be neither created nor updated. */
  readonly held: boolean;
};

/** The objects that `resolveInputs` looks at. */
export function objectsToRead({ manifest, inputs = [] }: Consumer): ObjectReference[] {
  const sources = inputs.filter(readsSource).map(({ from }) => from);
  return inputs.some(({ gates }) => gates) && manifest.metadata.name
    ? [...sources, referenceTo(manifest)]
    : sources;
}

/** Resolves one object's inputs against what is known of the cluster now. Keeps no state. */
export function resolveInputs({ manifest, inputs = [] }: Consumer, look: LiveLookup): Resolution {
  const offers = inputs.map((input) => readSource(input, look));
  const incomplete = new Set(
    offers.flatMap(({ input, obstacle }) => (obstacle && input.optional ? input.output : [])),
  );
  const holdsSecret = isSecret(manifest) || inputs.some(isHidden);
  let filled = manifest;

  const readings = offers.flatMap((offer): InputResult[] => {
    const { input } = offer;
    const closed =
      input.gates && manifest.metadata.name && gateObstacle(input, look(referenceTo(manifest)), holdsSecret);
    const gate = closed ? [{ input, obstacle: closed, isGate: true as const }] : [];
    if (offer.obstacle) return [offer, ...gate];
    // An outputStore's operations run together or not at all.
    if (input.optional && incomplete.has(input.output))
      return [{ input, obstacle: waiting("another operation on this store is not ready") }];
    const written = orObstacle(() => ({ manifest: fill(filled, input, offer.value) }));
    if ("state" in written) return [{ input, obstacle: written }, ...gate];
    filled = written.manifest;
    return [offer, ...gate];
  });

  return {
    manifest: filled,
    readings,
    unsatisfied: readings.flatMap(({ input, obstacle }) =>
      obstacle ? unmet(manifest, input, obstacle) : [],
    ),
    held: readings.some(({ input, obstacle }) => obstacle && !input.optional),
  };
}

function readSource(input: Input, look: LiveLookup): InputResult {
  if (!readsSource(input)) return { input, value: input.operation?.value ?? null };
  const source = look(input.from);
  if (source.state === "absent") return { input, obstacle: waiting("the object does not exist yet") };
  if (source.state !== "present") return { input, obstacle: source };
  const read = readOutput(source.object, input);
  return "state" in read
    ? { input, obstacle: read }
    : { input, ...read, ...(source.unconfirmed && { unconfirmed: true }) };
}

function gateObstacle({ gates = [] }: Input, consumer: LookupResult, secret: boolean): Obstacle | undefined {
  if (consumer.state === "absent") return undefined;
  return consumer.state === "present" ? readGates(consumer.object, gates, secret) : consumer;
}

export function edgeOf(
  consumer: Manifest,
  { output, from, fieldPath, toFieldPaths, operation }: Input,
): Edge {
  const end = ({ apiVersion, kind, name }: ObjectReference) => ({ apiVersion, kind, name });
  const inside = operation?.toDataPath ? `(${operation.toDataPath})` : "";
  return {
    output,
    from: { ...end(from), ...(fieldPath && { fieldPath }) },
    to: { ...end(referenceTo(consumer)), fieldPaths: toFieldPaths.map((path) => path + inside) },
  };
}

function unmet(consumer: Manifest, input: Input, { state, reason }: Obstacle): Unsatisfied {
  return {
    reason: `${input.output}, from ${describeObject(input.from)}: ${reason}`,
    state,
    ...edgeOf(consumer, input),
  };
}
