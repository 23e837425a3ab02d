// What keeps a whole tree of applications out of the plan. Each is listed as a failure, with the line that settles it.

import { someOf } from "../../../lib/base/printable.ts";
import { hidesApplications } from "../../../lib/desired/fleet/lineage.ts";
import type { DesiredState } from "../../../lib/desired/fleet/state.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { isDocsOrCi } from "../../../lib/plan/change/file-roles.ts";
import { mayBeParent } from "../../../lib/plan/change/proof.ts";
import { failed } from "../../../lib/plan/compare.ts";
import { pathOf } from "../../../lib/plan/discovery/choose-roots.ts";
import { CONFIG_FILE } from "../../../lib/plan/discovery/config.ts";
import { type FoundInstallation, needsChoice } from "../../../lib/plan/discovery/discover.ts";
import type { Survey } from "../../../lib/plan/discovery/survey.ts";
import type { ApplicationPlan } from "../../../lib/plan/model/plan.ts";
import { rootLine, settingLine } from "../../../lib/views/config.ts";
import { unmatchedSets } from "./cluster-sets.ts";

type Circumstances = {
  readonly installation: FoundInstallation;
  readonly base: DesiredState;
  readonly head: DesiredState;
  /** The changed files. */
  readonly files: readonly string[];
};

const MAX_CHOICES_SHOWN = 30;

export function withObstacles(
  applications: readonly ApplicationPlan[],
  { installation, base, head, files }: Circumstances,
): ApplicationPlan[] {
  // Nobody knows what the hidden applications read, but it is not documentation.
  const isHarmless = files.length > 0 && files.every(isDocsOrCi);
  const surveys = installation.roots.flatMap((root) => root.head ?? []);
  const rootOf = new Map(
    surveys.flatMap((survey) =>
      survey.definitions.map(({ metadata }) => [applicationId(metadata), survey] as const),
    ),
  );

  function asRoot(plan: ApplicationPlan): ApplicationPlan {
    const survey = plan.kind ? undefined : rootOf.get(applicationId(plan));
    const state = head.applications.get(applicationId(plan));
    if (!survey || !state?.problem) return plan;
    if (!survey.top && !(mayBeParent(state) && hidesApplications(state, head))) return plan;
    if (survey.isNamed) return { ...plan, untouched: undefined };
    const withValues = survey.file.endsWith("Chart.yaml")
      ? `; if it is applied with other values, ${rootLine({ path: pathOf(survey), helm: { valueFiles: ["FILE"] } })}`
      : "";
    const message = `${plan.message}${withValues}; if nobody applies it, ${settingLine({ exclude: [pathOf(survey) || survey.file] })}`;
    if (survey.top) return { ...plan, message, ...(!isHarmless && { untouched: undefined }) };
    // A parent that was broken before the change, and not just out of reach, may be a leftover.
    return plan.untouched && state.problem.kind.startsWith("invalid") ? { ...plan, message } : plan;
  }

  // The application that deploys a top's folder to another cluster shows the same objects, and knows their fate.
  const sentFolders = surveys.flatMap(({ sent }) => sent.flatMap(({ folders }) => folders));
  function isShownBySender(plan: ApplicationPlan): boolean {
    const top = rootOf.get(applicationId(plan))?.top;
    return plan.outcome === "planned" && !!top && sentFolders.includes(top.setting.path);
  }

  const unknownClusters = unmatchedSets(base, head, files).map(({ set }) => {
    const { namespace, name } = set.metadata;
    const known = head.installation.clusters.length > 0 ? "none that is known matches" : "none is known";
    const message =
      `it selects clusters, and ${known}; pass Argo CD's cluster Secrets with --clusters FILE, or list that file under clusters in ${CONFIG_FILE}, where driftgate init writes a guess. ` +
      `They come from: kubectl -n ${head.installation.namespace} get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml`;
    return failed(
      { kind: "ApplicationSet", namespace, name },
      { kind: "invalid-input", code: "no-clusters", message },
      isHarmless,
    );
  });
  const unchosen = surveys
    .filter(needsChoice)
    .map((survey) => describeChoice(survey, isHarmless && !survey.isNamed));
  return [
    ...applications.filter((plan) => !isShownBySender(plan)).map(asRoot),
    ...unknownClusters,
    ...unchosen,
  ];
}

function describeChoice({ top, key, definitions }: Survey, isHarmless: boolean): ApplicationPlan {
  const choices = top?.choices ?? [];
  const root = { path: top?.setting.path ?? "", helm: { valueFiles: choices.slice(0, 1) } };
  const message =
    `no Application renders this chart, so it is unknown which of its values files are applied: ${someOf(choices, MAX_CHOICES_SHOWN)}. ` +
    `Run driftgate init to plan it with each, or ${rootLine(root)}`;
  const heading = { namespace: definitions[0]?.metadata.namespace ?? "", name: key };
  return failed(heading, { kind: "invalid-input", code: "needs-values", message }, isHarmless);
}
