import type { Application } from "../argo/application/application.ts";
import type { Installation } from "../argo/installation/installation.ts";
import { exclusionsAt } from "../argo/rules/exclusions.ts";
import { whyApplicationIsForbidden, whyObjectIsForbidden } from "../argo/rules/permissions.ts";
import { type Failure, unlessFailing } from "../base/failure.ts";
import type { ObjectType } from "../kube/catalog.ts";
import type { ObjectReference } from "../kube/identity.ts";

/** What the installation lets an application do now. That may be less than when its last good revision was rendered. */
export type Limits = {
  /** Why the application may not be synced at all. */
  readonly refusal: Failure | undefined;
  isExcluded(type: ObjectType): boolean;
  whyNoWrite(object: ObjectReference): string | undefined;
  whyNoDeletion(object: ObjectReference): string | undefined;
};

/** `server` is the cluster that has the application's objects. Its destination may name another by now, or none. */
export function limitsOn(server: string, written: Application, installation: Installation): Limits {
  const { destination } = written.spec;
  const isThere = unlessFailing(() => installation.serverOf(destination)) === server;
  const spec = { ...written.spec, destination: { server, namespace: destination?.namespace ?? "" } };
  const application = isThere ? written : { ...written, spec };
  const refusal = whyApplicationIsForbidden(application, installation);
  const isExcluded = exclusionsAt(application.spec.destination, installation);
  const whyNot = (object: ObjectReference) =>
    isExcluded(object) ? "its kind is excluded" : whyObjectIsForbidden(object, application, installation);
  return {
    refusal,
    isExcluded,
    whyNoWrite: (object) => refusal?.message ?? whyNot(object),
    // As in Argo CD, a deletion is judged object by object, and needs a project to be judged by.
    whyNoDeletion: (object) => (refusal?.code === "unknown-project" ? refusal.message : whyNot(object)),
  };
}
