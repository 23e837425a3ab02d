// What an application's sync does by itself. Git and the live Application must both allow it, so that somebody who turns
// automation off in the cluster, as during an incident, is obeyed.

import type { Application } from "../argo/application/application.ts";
import { at, isObject, type JsonObject } from "../base/json.ts";
import { annotation } from "../kube/manifest.ts";

export function skipsReconcile(application: JsonObject): boolean {
  // As Go reads a boolean.
  return /^(?:1|t|true)$/i.test(annotation(application, "argocd.argoproj.io/skip-reconcile") ?? "");
}

/** What keeps an Application from being synced automatically, as the end of a sentence about it. */
export function whyNotAutomated(application: JsonObject): string | undefined {
  const automated = at(application, "spec", "syncPolicy", "automated");
  if (!isObject(automated)) return "has no syncPolicy.automated";
  if (automated.enabled === false) return "has syncPolicy.automated.enabled: false";
  if (at(application, "metadata", "deletionTimestamp")) return "is being deleted";
  return skipsReconcile(application) ? "has skip-reconcile" : undefined;
}

export function isAutomated(application: Application): boolean {
  return !whyNotAutomated(application);
}

/** The application without the parts of `automated` that one of its `live` copies has off. */
export function narrowedBy(live: readonly JsonObject[], application: Application): Application {
  const { syncPolicy } = application.spec;
  if (!syncPolicy?.automated || live.length === 0) return application;
  const isOn = (flag: string) =>
    [application, ...live].every((each) => at(each, "spec", "syncPolicy", "automated", flag) === true);
  const automated = {
    ...syncPolicy.automated,
    prune: isOn("prune"),
    selfHeal: isOn("selfHeal"),
    allowEmpty: isOn("allowEmpty"),
  };
  return { ...application, spec: { ...application.spec, syncPolicy: { ...syncPolicy, automated } } };
}
