// A change that edits driftgate.yaml could take the rest of itself out of the plan. So it is planned under the base's
// version of the file too, and whatever shows only there is added.

import { canonicalJson } from "../../../lib/base/json.ts";
import { someOf } from "../../../lib/base/printable.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { isDocsOrCi } from "../../../lib/plan/change/file-roles.ts";
import type { Sided } from "../../../lib/plan/change/sides.ts";
import { joinAssessments } from "../../../lib/plan/checks/assess.ts";
import { massDeletionFindings } from "../../../lib/plan/checks/loss/mass-deletion.ts";
import { CONFIG_FILE, type Config } from "../../../lib/plan/discovery/config.ts";
import type { Consequence } from "../../../lib/plan/model/consequence.ts";
import type { Finding } from "../../../lib/plan/model/finding.ts";
import {
  type ApplicationPlan,
  type Assessment,
  failsPlan,
  hasDifferences,
  largeDeletionAmong,
  type Plan,
  totalsOf,
  withWarnings,
} from "../../../lib/plan/model/plan.ts";
import { isStandIn } from "../../../lib/plan/model/top.ts";

export function mayHideItself({ base, head }: Sided<Config>, files: readonly string[]): boolean {
  const scopeOf = ({ roots, clusters, installations, exclude }: Config) =>
    canonicalJson([roots, clusters, installations, exclude]);
  return scopeOf(base) !== scopeOf(head) && files.some((file) => file !== CONFIG_FILE && !isDocsOrCi(file));
}

/** Applies the waivers and `failOn`. */
export type Judge = (plan: Plan) => Plan;

export async function withWhatItHides(plan: Plan, earlier: Plan, judge: Judge): Promise<Plan> {
  const effectOf = (each: ApplicationPlan) =>
    canonicalJson([applicationId(each), each.lifecycle, each.resources, each.conditional]);
  const effects = new Set(plan.applications.map(effectOf));
  const ids = new Set(plan.applications.map(applicationId));
  // Doubts about roots and sets are what an edit of the file is meant to settle.
  const failsByItself = (each: ApplicationPlan) =>
    failsPlan(each) && !each.kind && !isStandIn(each) && !each.code?.startsWith("unknown-");
  const hidden = earlier.applications.filter((each) =>
    hasDifferences({ applications: [each] })
      ? !effects.has(effectOf(each))
      : failsByItself(each) && !ids.has(applicationId(each)),
  );
  const { findings, consequences } = hiddenAssessment(plan, earlier);
  if (hidden.length + findings.length + consequences.length === 0) return plan;

  const applications = [...plan.applications, ...hidden.map(labelled)];
  // The two plans may add up to a mass deletion that neither has alone.
  const addsUp =
    largeDeletionAmong(applications) &&
    ![plan, earlier].some((each) => largeDeletionAmong(each.applications));
  const together = judge({ ...plan, findings: addsUp ? await massDeletionFindings(applications) : [] });
  const stillUnread = (files: readonly string[] = []) =>
    files.filter((file) => earlier.unread.includes(file));
  const names = new Set([
    ...hidden.map(({ name }) => name),
    ...[...findings, ...consequences].flatMap(({ application }) => application?.replace(/^.*\//, "") ?? []),
  ]);
  const message = `this change edits ${CONFIG_FILE}; without that edit, it also reaches ${someOf([...names])}`;
  return withWarnings(
    {
      ...plan,
      applications,
      ...totalsOf(applications),
      ...joinAssessments([plan, together, { findings, consequences }]),
      unread: stillUnread(plan.unread),
      unreadManifests: stillUnread(plan.unreadManifests),
    },
    [{ code: "setting-not-in-base", message }],
  );
}

/**
 * The edit may rename installations and clusters, so those names do not tell two entries apart.
 * A finding that is waived only under its new names counts as hidden.
 */
function hiddenAssessment(plan: Plan, earlier: Plan): Assessment {
  const findingKey = ({ code, severity, application, object, message }: Finding) =>
    canonicalJson([code, severity, application, object, message]);
  const consequenceKey = ({ installation, cluster, ...effect }: Consequence) => canonicalJson(effect);
  const shown = new Set([
    ...(plan.findings ?? []).map(findingKey),
    ...(plan.consequences ?? []).map(consequenceKey),
  ]);
  const counting = new Set(plan.findings?.filter(({ waived }) => !waived).map(findingKey));
  return {
    findings: (earlier.findings ?? [])
      .filter((finding) => !(finding.waived ? shown : counting).has(findingKey(finding)))
      .map(labelled),
    consequences: (earlier.consequences ?? [])
      .filter((each) => !shown.has(consequenceKey(each)))
      .map(labelled),
  };
}

function labelled<Entry>(entry: Entry): Entry {
  return { ...entry, installation: `by the base's ${CONFIG_FILE}` };
}
