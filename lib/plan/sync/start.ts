// Whether a change starts a sync.

import type { Application } from "../../argo/application/application.ts";
import { isAutomated, isSkipped, SKIP_RECONCILE } from "../../argo/application/automation.ts";
import { equal, only } from "../../base/json.ts";
import type { Deferral } from "../model/plan.ts";

type Circumstances = {
  readonly application: Application;
  readonly earlier?: Application;
  /** Absent if Argo CD sees a difference. Otherwise what it overlooks. */
  readonly unseen?: readonly string[];
  readonly hasNewCommit: boolean;
  readonly windows: { readonly descriptions: readonly string[]; readonly neverOpen: boolean };
};

/** Why what the plan lists waits for a later sync, if it does. */
export function whyDeferred(circumstances: Circumstances): Deferral | undefined {
  const { application, unseen, windows } = circumstances;
  if (isSkipped(application))
    return {
      code: "skip-reconcile",
      message: `nothing is synced while the Application has ${SKIP_RECONCILE}`,
    };
  if (unseen) {
    const message = `no sync starts, since Argo CD does not count ${unseen.join(" or ")} as a difference; this waits for the next sync`;
    return { code: "no-difference", message };
  }
  if (windows.neverOpen && isAutomated(application)) {
    const message = `no sync starts, since the project's sync windows are never open: ${windows.descriptions.join("; ")}`;
    return { code: "sync-window", message };
  }
  if (isSyncedRevision(circumstances) && !application.spec.syncPolicy?.automated?.selfHeal) {
    const message =
      "no sync starts if the last one was of this revision and source, since selfHeal is off; this then waits for the next sync";
    return { code: "already-synced", message };
  }
  return undefined;
}

/** Argo CD syncs a revision and a source only once. Any later sync of them is a self-heal. */
export function isSyncedRevision({
  application,
  earlier,
  hasNewCommit,
}: Omit<Circumstances, "windows">): boolean {
  const sourcesOf = ({ spec }: Application) => only(spec, ["source", "sources"]);
  return (
    !hasNewCommit &&
    !!earlier &&
    isAutomated(earlier) &&
    isAutomated(application) &&
    equal(sourcesOf(earlier), sourcesOf(application))
  );
}
