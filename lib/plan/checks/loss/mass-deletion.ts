import { applicationId } from "../../../kube/identity.ts";
import type { Finding } from "../../model/finding.ts";
import { type ApplicationPlan, isLeaving, massDeletionAmong } from "../../model/plan.ts";
import { isDestructive } from "../../model/resource.ts";

/** Unlike a `Check`, this looks at the whole plan. Its object is the Application that loses the most. */
export function massDeletionFindings(applications: readonly ApplicationPlan[]): Finding[] {
  const found = massDeletionAmong(applications);
  if (!found) return [];
  const losses = (found.emptied ? [found.emptied] : applications).map((plan) => ({
    plan,
    leaving: plan.resources.filter(isLeaving),
  }));
  const { plan, leaving } = losses.reduce((most, each) =>
    each.leaving.length > most.leaving.length ? each : most,
  );
  const all = losses.flatMap((loss) => loss.leaving);
  const deleted = all.filter(isDestructive).length;
  const share = deleted === 0 ? "none" : deleted === all.length ? "all" : deleted;
  const { installation, cluster, namespace, name } = plan;
  return [
    {
      code: "mass-deletion",
      severity: deleted > 0 ? "error" : "warning",
      object: { apiVersion: "argoproj.io/v1alpha1", kind: "Application", namespace, name },
      message: `is part of a mass deletion: ${found.reason}, and the sync deletes ${share} of them`,
      remedy:
        "Check that no path, selector or generator is mistyped. If the deletion is meant, make it in smaller changes.",
      file: leaving.find(({ file }) => file)?.file,
      application: applicationId(plan),
      cluster,
      ...(installation && { installation }),
    },
  ];
}
