import { at, type Json, type JsonObject, listAt, stringifyJson, textAt } from "../base/json.ts";
import { shellWord } from "../base/printable.ts";

/** An Application or an ApplicationSet. */
type ArgoObject = {
  readonly kind: string;
  readonly metadata: { readonly namespace: string; readonly name: string };
  readonly spec: JsonObject;
};

/** Two kubectl commands for the cluster that Argo CD runs in. */
export type SelfHealStep = { readonly stop: string; readonly restore: string };

/**
 * The commands that keep Argo CD from reverting a change to `chain[0]`. Each object of `chain` is made by the next.
 * The steps start at the topmost parent, since a parent would undo its child's step.
 * With `siblings`, a set's step frees all the set's children.
 */
export function selfHealSteps(chain: readonly ArgoObject[], { siblings = false } = {}): SelfHealStep[] {
  const steps: SelfHealStep[] = [];
  for (const [index, object] of chain.entries()) {
    const child = siblings ? undefined : chain[index - 1]?.metadata.name;
    const change = object.kind === "Application" ? stopSyncing(object) : leaveAlone(object, child);
    // This object reverts nothing, so its parents do not matter.
    if (!change) break;
    steps.unshift({ stop: patch(object, change.stop), restore: patch(object, change.restore) });
  }
  return steps;
}

type SpecPatches = { readonly stop: Json; readonly restore: Json };

/** Turns off all of automated sync. With only `selfHeal` off, the next commit would still revert the change. */
function stopSyncing({ spec }: ArgoObject): SpecPatches | undefined {
  const automated = at(spec, "syncPolicy", "automated");
  if (!automated || at(automated, "enabled") === false) return undefined;
  return { stop: { syncPolicy: { automated: null } }, restore: { syncPolicy: { automated } } };
}

function leaveAlone({ spec }: ArgoObject, name: string | undefined): SpecPatches | undefined {
  const pointer = "/spec/syncPolicy";
  const rules = listAt(spec, "ignoreApplicationDifferences");
  const ignoresIt = (rule: Json) =>
    (textAt(rule, "name") || name) === name && listAt(rule, "jsonPointers").includes(pointer);
  if (rules.some(ignoresIt)) return undefined;
  return {
    stop: { ignoreApplicationDifferences: [...rules, { ...(name && { name }), jsonPointers: [pointer] }] },
    restore: { ignoreApplicationDifferences: rules.length > 0 ? rules : null },
  };
}

function patch({ kind, metadata }: ArgoObject, spec: Json): string {
  const object = `${kind.toLowerCase()}.argoproj.io/${metadata.name}`;
  return `kubectl -n ${shellWord(metadata.namespace)} patch ${shellWord(object)} --type merge -p ${shellWord(stringifyJson({ spec }))}`;
}
