import { compareText, groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { applicationId } from "../../kube/identity.ts";
import type { Finding } from "../../plan/model/finding.ts";
import {
  type ApplicationPlan,
  failsPlan,
  hasDifferences,
  type Plan,
  totalsOf,
} from "../../plan/model/plan.ts";
import { failsSync, isDestructive } from "../../plan/model/resource.ts";
import { counted } from "../common/text.ts";
import { clip } from "./abbreviate.ts";
import { countFindings } from "./findings.ts";
import { compareApplications } from "./group.ts";
import { applicationName } from "./places.ts";
import { actionCounts } from "./summary.ts";

/** An application that the change touches. Only `application` quotes a repository. */
export type ApplicationRow = {
  readonly application: ApplicationPlan;
  /** As in `1 create, 2 update`, or `could not be planned`. */
  readonly changes: string;
  /** As in `1 error, 2 warnings`. */
  readonly findings?: string;
  /** It fails, its sync will, it has a destructive change, or it has an error that is not waived. */
  readonly isAlarming: boolean;
};

const MAX_FAILING_NAMES = 10;
const CAUSE_WIDTH = 300;

function isTouched(application: ApplicationPlan): boolean {
  return failsPlan(application) || hasDifferences({ applications: [application] });
}

/** Failures come first, then the other alarming rows, then those with findings. */
export function applicationRows({ applications, findings = [] }: Plan): ApplicationRow[] {
  const keyOf = (installation?: string, id?: string) => JSON.stringify([installation, id]);
  const byApplication = groupBy(findings, ({ installation, application }) =>
    keyOf(installation, application),
  );
  const rankOf = ({ application, isAlarming, findings }: ApplicationRow) =>
    [failsPlan(application), isAlarming, !!findings, true].indexOf(true);
  return applications
    .filter(isTouched)
    .map((application) => {
      const own = byApplication.get(keyOf(application.installation, applicationId(application)));
      return rowOf(application, application.kind ? [] : (own ?? []));
    })
    .sort((a, b) => rankOf(a) - rankOf(b) || compareApplications(a.application, b.application));
}

function rowOf(application: ApplicationPlan, findings: readonly Finding[]): ApplicationRow {
  const isAlarming =
    failsPlan(application) ||
    application.resources.some((resource) => isDestructive(resource) || failsSync(resource)) ||
    findings.some(({ severity, waived }) => severity === "error" && !waived);
  return {
    application,
    changes: describeChanges(application),
    findings: countFindings(findings),
    isAlarming,
  };
}

function describeChanges(application: ApplicationPlan): string {
  if (failsPlan(application)) return "could not be planned";
  const { lifecycle, resources, specChanges, conditional, untried, hooks, deferred } = application;
  const { summary } = totalsOf([application]);
  return [
    lifecycle,
    actionCounts(summary).join(", "),
    specChanges && "spec updated",
    conditional && "conditional changes",
    untried && "may change",
    hooks && "hooks run",
    resources.some(failsSync) && "the sync will fail",
    deferred && "no sync starts",
  ]
    .filter(Boolean)
    .join("; ");
}

/** Names only the applications that fail with or without the change, and their cause if they have just one. */
export function describeUntouched(
  { applications }: Plan,
  ifSeveral = "the HTML page and the JSON have the causes",
): string | undefined {
  const untouched = applications.filter((application) => !isTouched(application));
  if (untouched.length === 0) return undefined;
  const lead = `${counted(untouched.length, "application")} ${untouched.length === 1 ? "is" : "are"} untouched`;
  const failing = untouched.filter((application) => application.untouched);
  if (failing.length === 0) return `${lead}.`;
  const names = someOf([...new Set(failing.map(applicationName))].sort(compareText), MAX_FAILING_NAMES);
  const [cause, ...others] = new Set(failing.map(({ message = "" }) => message.trim().split(/\r?\n/)[0]));
  const why = cause && others.length === 0 ? clip(cause, CAUSE_WIDTH) : ifSeveral;
  return `${lead}; ${failing.length} cannot be planned with or without this change: ${names} (${why}).`;
}
