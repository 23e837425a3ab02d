import type { Field, Syntax } from "./field.ts";
import { checkSelected, checkSelector } from "./labels.ts";
import { checkPodTemplate } from "./pod.ts";
import { SCHEDULE, TIME_ZONE } from "./schedule.ts";

const COUNTS = [
  "parallelism",
  "completions",
  "backoffLimit",
  "activeDeadlineSeconds",
  "ttlSecondsAfterFinished",
];

const atMost = (length: number, reason: string): Syntax => ({
  accepts: (name) => name.length <= length,
  cause: `must be at most ${length} characters, ${reason}`,
});

export function checkJob(job: Field): void {
  const spec = job.at("spec");
  checkJobSpec(spec);
  const selector = spec.at("selector");
  const isManual = spec.at("manualSelector");
  if (isManual.isTrue) {
    checkSelector(selector.required());
    checkSelected(spec.at("template", "metadata", "labels"), selector);
  } else if (!isManual.isUnknown) {
    job.at("metadata", "name").matches(atMost(63, "since it becomes a label of the Job's Pods"));
    checkGeneratedSelector(selector);
  }
}

/** Without `manualSelector`, a selector may ask only for labels that the server generates, as an exported Job's does. */
function checkGeneratedSelector(selector: Field): void {
  const isGenerated = (key: string) => /^(?:batch\.kubernetes\.io\/)?(?:controller-uid|job-name)$/.test(key);
  if (!selector.at("matchLabels").keys.every(isGenerated))
    selector.report("must not be set without manualSelector: true");
}

export function checkCronJob(cronJob: Field): void {
  cronJob.at("metadata", "name").matches(atMost(52, "to leave room for the suffix of its Jobs"));
  const spec = cronJob.at("spec");
  spec.at("schedule").required().matches(SCHEDULE);
  spec.at("timeZone").matches(TIME_ZONE);
  spec.at("concurrencyPolicy").oneOf("Allow", "Forbid", "Replace");
  for (const name of ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"])
    spec.at(name).atLeast(0);
  checkJobSpec(spec.at("jobTemplate", "spec"));
  spec.at("jobTemplate", "spec", "selector").forbidden("in a CronJob");
}

function checkJobSpec(spec: Field): void {
  checkPodTemplate(spec.at("template"));
  for (const name of COUNTS) spec.at(name).atLeast(0);
  const mode = spec.at("completionMode").oneOf("NonIndexed", "Indexed");
  // A Job with neither count gets 1 for both.
  if (mode.text === "Indexed" && spec.at("parallelism").isSet) spec.at("completions").required();

  const policy = spec.at("template", "spec", "restartPolicy");
  if (policy.isAbsent) policy.report("is required in a Job: set OnFailure or Never", "missing");
  else if (spec.at("podFailurePolicy").isSet && policy.text === "OnFailure")
    policy.report("must be Never with a podFailurePolicy");
  else policy.oneOf("OnFailure", "Never");
}
