import { own } from "../../base/json.ts";
import type { Application, Source } from "./application.ts";

/** What Argo CD calls an application where names from all namespaces meet. */
export function instanceName({ metadata: { namespace, name } }: Application, argoNamespace: string): string {
  return namespace === argoNamespace ? name : `${namespace}_${name}`;
}

/** Argo CD's build variables. `revision` is a function, since asking for it makes every commit a change. */
export function expandVariables(
  text: string,
  { application, source, argoNamespace }: { application: Application; source: Source; argoNamespace: string },
  revision: () => string,
): string {
  const variables: Record<string, () => string | null | undefined> = {
    ARGOCD_APP_NAME: () => instanceName(application, argoNamespace),
    ARGOCD_APP_NAMESPACE: () => application.spec.destination?.namespace,
    ARGOCD_APP_PROJECT_NAME: () => application.spec.project || "default",
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: () => revision().slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: () => revision().slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: () => source.repoURL,
    ARGOCD_APP_SOURCE_PATH: () => source.path,
    ARGOCD_APP_SOURCE_TARGET_REVISION: () => source.targetRevision,
  };
  // As in a shell, a digit or one of `*#@!?-` is a whole name.
  return text.replace(/\$(?:\{([^{}]*)\}|([$*#@!?\d-]|\w+))/g, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return name === "$" ? "$" : (own(variables, name)?.() ?? "");
  });
}
