// Turns two snapshots of a scenario into what a recording holds.

import { at, isList, isObject, type Json, type JsonObject, listAt, textAt } from "../../../lib/base/json.ts";
import { changedFields } from "../fields.ts";
import { type Observation, type ObservedApplication, type ObservedObject, objectKey } from "../recording.ts";
import type { Scenario } from "../scenario.ts";
import {
  annotationOf,
  errorsOf,
  isAutomated,
  isBlockedByWindow,
  operationOf,
  syncIdOf,
} from "./applications.ts";
import type { LiveObject } from "./cluster.ts";
import type { Snapshot } from "./settle.ts";

/** What the server, Argo CD and the suite write for their own use. */
const BOOKKEEPING = [
  /^\/(apiVersion|kind|status|operation)$/,
  /^\/metadata\/(name|namespace|uid|resourceVersion|generation|creationTimestamp|managedFields)$/,
  /^\/metadata\/annotations\/kubectl.kubernetes.io\/last-applied-configuration$/,
  /^\/metadata\/annotations\/argocd.argoproj.io\/(tracking-id|refresh|deletion-approved)$/,
  /^\/metadata\/annotations\/deprecated.daemonset.template.generation$/,
];

/** What the cluster chooses, unless the scenario has that very value. */
const CHOSEN = [
  /^\/spec\/(clusterIP|clusterIPs\/\d+|ipFamilies\/\d+|ipFamilyPolicy|healthCheckNodePort|ports\/\d+\/nodePort)$/,
  /(labels|matchLabels)\/(batch.kubernetes.io\/)?(controller-uid|job-name)$/,
];

/** Charts in scenarios start their random values like this. */
const RANDOM = /^random-\w+$/;

const isEmpty = (value: Json) => typeof value === "object" && Object.keys(value ?? {}).length === 0;

/** Gives a function that takes from an object all that differs from run to run. */
function scrubber({ before, after }: Scenario): (object: LiveObject) => JsonObject {
  const text = [before, after].flatMap(({ files }) => Object.values(files)).join("\n");
  const randoms: string[] = [];
  function scrub(value: Json, path: string): Json | undefined {
    if (BOOKKEEPING.some((pattern) => pattern.test(path))) return undefined;
    if (CHOSEN.some((pattern) => pattern.test(path)) && !text.includes(JSON.stringify(value)))
      return undefined;
    if (typeof value === "string" && RANDOM.test(value)) {
      if (!randoms.includes(value)) randoms.push(value);
      return `(random value ${randoms.indexOf(value) + 1})`;
    }
    if (!isList(value) && !isObject(value)) return value;
    const kept = Object.entries(value).flatMap(([step, child]) => {
      const scrubbed = scrub(child, `${path}/${step}`);
      return scrubbed === undefined ? [] : [[step, scrubbed] as const];
    });
    if (kept.length === 0 && !isEmpty(value)) return undefined;
    return isList(value) ? kept.map(([, child]) => child) : Object.fromEntries(kept);
  }
  return (object) => ({ metadata: {}, ...(scrub(object, "") as JsonObject | undefined) });
}

const keyOf = ({ kind, metadata }: LiveObject) =>
  objectKey({ kind, namespace: metadata.namespace, name: metadata.generateName ?? metadata.name });

/** Of several objects from one `generateName`, the newest counts. Roots and generated Applications are no objects of a sync. */
function deployedIn({ objects }: Snapshot): Map<string, LiveObject> {
  const deployed = objects
    .filter((object) => object.metadata.namespace !== "argocd" || annotationOf(object, "tracking-id"))
    // The API server registers each CRD's group by itself.
    .filter((object) => !at(object, "metadata", "labels", "kube-aggregator.kubernetes.io/automanaged"))
    .sort((a, b) => a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp));
  return new Map(deployed.map((object) => [keyOf(object), object]));
}

export const applicationsIn = ({ objects }: Snapshot) => objects.filter(({ kind }) => kind === "Application");

function pairUp<Result>(
  before: ReadonlyMap<string, LiveObject>,
  after: ReadonlyMap<string, LiveObject>,
  observe: (old: LiveObject | undefined, next: LiveObject | undefined, key: string) => Result,
): Record<string, Result> {
  const keys = [...new Set([...before.keys(), ...after.keys()])].sort();
  return Object.fromEntries(keys.map((key) => [key, observe(before.get(key), after.get(key), key)]));
}

function observeSync(
  old: LiveObject | undefined,
  app: LiveObject,
  { objects }: Snapshot,
): ObservedApplication {
  if (syncIdOf(app) === syncIdOf(old) || isBlockedByWindow(app))
    return { sync: errorsOf(app).length > 0 ? "refused" : "none" };
  const keysOf = (isWanted: (result: Json) => unknown) => {
    const results = listAt(operationOf(app), "syncResult", "resources").filter(isWanted);
    const keys = results.map((result) => {
      const [kind = "", namespace, name = ""] = ["kind", "namespace", "name"].map((key) =>
        textAt(result, key),
      );
      const live = objects.find((object) => object.kind === kind && object.metadata.name === name);
      // A result names the destination's namespace even for a cluster-scoped object.
      return live && (live.metadata.namespace ?? namespace) === namespace
        ? keyOf(live)
        : objectKey({ kind, namespace, name });
    });
    return keys.length > 0 ? [...new Set(keys)].sort() : undefined;
  };
  const hasFailed = (result: Json) => at(result, "status") === "SyncFailed";
  return {
    sync: operationOf(app).phase === "Succeeded" ? "succeeded" : "failed",
    failedAt: keysOf(hasFailed),
    hooks: keysOf((result) => at(result, "hookType") && !hasFailed(result)),
  };
}

/** The snapshots hold this scenario's objects alone. */
export function observe(scenario: Scenario, before: Snapshot, after: Snapshot): Observation {
  const byName = (snapshot: Snapshot) =>
    new Map(applicationsIn(snapshot).map((app) => [app.metadata.name, app]));
  const applications = pairUp(byName(before), byName(after), (old, app, name): ObservedApplication => {
    const confirmed = after.confirmed.has(name) || undefined;
    if (!app) return { sync: "none", lifecycle: "deleted", confirmed };
    const lifecycle = old ? undefined : "created";
    return { ...observeSync(old, app, after), lifecycle, manual: !isAutomated(app) || undefined, confirmed };
  });
  const scrub = scrubber(scenario);
  const objects = pairUp(deployedIn(before), deployedIn(after), (old, next): ObservedObject => {
    if (!old) return "created";
    if (!next) return "deleted";
    const fields = changedFields(scrub(old), scrub(next));
    if (old.metadata.uid !== next.metadata.uid) return { was: "recreated", fields, before: scrub(old) };
    return isEmpty(fields) ? "untouched" : { was: "updated", fields, before: scrub(old) };
  });
  return { applications, objects };
}
