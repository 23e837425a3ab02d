import type { Application } from "./application.ts";

export const SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile";

/** Whether Argo CD leaves the Application alone altogether. It reads the annotation as Go reads a boolean. */
export function isSkipped({ metadata }: Pick<Application, "metadata">): boolean {
  return /^(?:1|t|T|true|True|TRUE)$/.test(metadata.annotations?.[SKIP_RECONCILE] ?? "");
}

export function isAutomated(application: Pick<Application, "metadata" | "spec">): boolean {
  const automated = application.spec.syncPolicy?.automated;
  return !!automated && automated.enabled !== false && !isSkipped(application);
}

export function prunesAutomatically(application: Application): boolean {
  return isAutomated(application) && !!application.spec.syncPolicy?.automated?.prune;
}
