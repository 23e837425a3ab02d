import { type PointerPath, parsePointer } from "../../base/field-path.ts";
import { isList, isObject, type Json, type JsonObject, own, without } from "../../base/json.ts";
import { applyMergePatch, mergePatchBetween } from "../../base/merge-patch.ts";
import type { Application } from "../application/application.ts";
import type { SetSpec } from "./application-set.ts";

const ALWAYS_KEPT_ANNOTATIONS = [
  "notified.notifications.argoproj.io",
  "argocd.argoproj.io/refresh",
  "argocd.argoproj.io/hydrate",
];
const ALWAYS_KEPT_FINALIZER = /^(?:pre|post)-delete-finalizer\.argocd\.argoproj\.io(?:\/|$)/;

/** Whether `applicationsSync` allows an update or a deletion. Every policy allows creation. */
export function policyAllows({ syncPolicy }: SetSpec, action: "update" | "delete"): boolean {
  const policy = syncPolicy?.applicationsSync ?? "sync";
  return policy === "sync" || policy === `create-${action}`;
}

/**
 * An existing Application after an update: the generated Application, plus the fields that the set preserves or
 * ignores.
 */
export function updatedApplication(
  spec: SetSpec,
  existing: Application,
  generated: Application,
): Application {
  if (!policyAllows(spec, "update")) return existing;
  const keep = (field: "annotations" | "labels", keys: readonly string[]) => {
    const kept = Object.entries(existing.metadata[field] ?? {}).filter(([key]) => keys.includes(key));
    return kept.length > 0 && { [field]: { ...generated.metadata[field], ...Object.fromEntries(kept) } };
  };
  const hooks = (existing.metadata.finalizers ?? []).filter((finalizer) =>
    ALWAYS_KEPT_FINALIZER.test(finalizer),
  );
  const metadata = {
    ...generated.metadata,
    ...keep("annotations", [...ALWAYS_KEPT_ANNOTATIONS, ...(spec.preservedFields?.annotations ?? [])]),
    ...keep("labels", spec.preservedFields?.labels ?? []),
    ...(hooks.length > 0 && {
      finalizers: [...new Set([...(generated.metadata.finalizers ?? []), ...hooks])],
    }),
  };
  const wanted = { ...generated, metadata };

  const ignored = (spec.ignoreApplicationDifferences ?? [])
    .filter(({ name }) => !name || name === existing.metadata.name)
    .flatMap(({ jsonPointers }) => (jsonPointers ?? []).map(parsePointer))
    .filter((steps) => steps !== undefined);
  if (ignored.length === 0) return wanted;
  const visible = (application: Application) => ignored.reduce<Json>(withoutPath, application) as JsonObject;
  return applyMergePatch(existing, mergePatchBetween(visible(existing), visible(wanted))) as Application;
}

function withoutPath(value: Json, [step, ...deeper]: PointerPath): Json {
  if (step === undefined) return value;
  if (isList(value))
    return value.flatMap((item, index) =>
      `${index}` !== step ? [item] : deeper.length > 0 ? [withoutPath(item, deeper)] : [],
    );
  const child = isObject(value) ? own(value, step) : undefined;
  if (!isObject(value) || child === undefined) return value;
  return deeper.length > 0 ? { ...value, [step]: withoutPath(child, deeper) } : without(value, [step]);
}
