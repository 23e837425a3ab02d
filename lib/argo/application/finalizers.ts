import { type JsonObject, listAt } from "../../base/json.ts";

export const RESOURCES_FINALIZER = "resources-finalizer.argocd.argoproj.io";

/** Whether deleting this Application deletes its objects. */
export function cascades(application: JsonObject): boolean {
  return listAt(application, "metadata", "finalizers").some(
    (name) => `${name}`.split("/")[0] === RESOURCES_FINALIZER,
  );
}
