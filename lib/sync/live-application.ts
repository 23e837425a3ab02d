// What an application's sync does by itself. Git and the live Application must both allow it, so that somebody who turns
// automation off in the cluster, as during an incident, is obeyed.

import type { Application } from "../argo/application/application.ts";
import { isAutomated, isSkipped } from "../argo/application/automation.ts";
import { at } from "../base/json.ts";

/** What keeps a live Application from being synced automatically, as the end of a sentence about it. */
export function whyNotAutomated(live: Application): string | undefined {
  if (at(live, "metadata", "deletionTimestamp")) return "is being deleted";
  if (isSkipped(live)) return "has skip-reconcile";
  return isAutomated(live) ? undefined : "has automated sync off";
}

/** The application without the parts of `automated` that one of its `live` copies has off. */
export function narrowedBy(live: readonly Application[], application: Application): Application {
  const { syncPolicy } = application.spec;
  if (!syncPolicy?.automated || live.length === 0) return application;
  const isOn = (flag: string) =>
    [application, ...live].every(
      (each) => !whyNotAutomated(each) && at(each, "spec", "syncPolicy", "automated", flag) === true,
    );
  const automated = {
    ...syncPolicy.automated,
    prune: isOn("prune"),
    selfHeal: isOn("selfHeal"),
    allowEmpty: isOn("allowEmpty"),
  };
  return { ...application, spec: { ...application.spec, syncPolicy: { ...syncPolicy, automated } } };
}
