// A plan does not render the unchanged applications that it has no use for. One of their Secrets may still hold a
// value that the plan shows in another application.

import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import { unlessFailing } from "../../base/failure.ts";
import type { FieldPath } from "../../base/field-path.ts";
import { stringifyJson } from "../../base/json.ts";
import { idOf } from "../../desired/fleet/fleet.ts";
import type { DesiredApplication } from "../../desired/fleet/state.ts";
import { decodeText } from "../../kube/yaml/text.ts";
import type { JobFile } from "../../render/renderer/job.ts";
import { compileOverlap, textsAtRisk } from "../../secrets/overlap.ts";
import type { Finding } from "../model/finding.ts";
import type { ApplicationPlan } from "../model/plan.ts";
import type { Change } from "../model/resource.ts";
import { type EvaluatedSide, isPostponed } from "./sides.ts";

const APPLICATIONS_AT_ONCE = 8;

/**
 * Renders each postponed application whose spec or files share a value with what the plans show, so that the mask
 * learns its Secrets. The renders are not kept. Gives whether there was any.
 */
export async function renderPossibleHolders(
  plans: readonly ApplicationPlan[],
  findings: readonly Finding[],
  sides: readonly EvaluatedSide[],
): Promise<boolean> {
  const postponed = sides.flatMap(({ side, state: fleet }) =>
    [...fleet.applications.values()].filter(isPostponed).map((state) => ({ side, fleet, state })),
  );
  // A policy's message may quote any field of an object. Other findings quote only names.
  const quoting = findings.flatMap(({ code, message }) => (code === "admission-policy" ? message : []));
  const shown = postponed.length > 0 ? [...plans.flatMap(textsShownBy), ...quoting] : [];
  if (shown.length === 0) return false;

  const overlaps = compileOverlap(shown);
  const byFile = new Map<string, Promise<boolean>>();
  const fileOverlaps = ({ id, read }: JobFile) =>
    remember(byFile, id, async () => {
      const bytes = await read();
      return overlaps(unlessFailing(() => decodeText(bytes, id)) ?? "");
    });
  const specOverlaps = ({ application: { spec } }: DesiredApplication) =>
    overlaps(stringifyJson([spec.source, spec.sources]).replaceAll("\\n", "\n"));

  const rendered = await pLimit(APPLICATIONS_AT_ONCE).map(postponed, async ({ side, fleet, state }) => {
    const id = idOf(state);
    const files = specOverlaps(state) ? undefined : (await side.filesOf(id, fleet))?.inRepositories;
    if (files && !(await Promise.all(files.map(fileOverlaps))).includes(true)) return false;
    await side.renderAssuming(id, fleet, []);
    return true;
  });
  return rendered.includes(true);
}

function textsShownBy(plan: ApplicationPlan): string[] {
  const { conditional = [], specChanges = [], drift = [], message } = plan;
  const resources = [...plan.resources, ...conditional.flatMap((each) => each.resources)];
  return [
    ...resources
      .flatMap(({ changes, supersedes }) => [...changes, ...(supersedes?.changes ?? [])])
      .concat(specChanges)
      .flatMap((change) => textsIn(change, [])),
    ...resources.flatMap(({ refusal }) => refusal ?? []),
    ...drift.flatMap(({ git, live }) => [git ?? [], live ?? []].flat()),
    ...(message ? [message] : []),
  ];
}

/** `above` is the path of the text that the change is inside, if any. */
function textsIn(
  { steps, old, new: next, lines, itemNames = [], embedded }: Change,
  above: FieldPath,
): string[] {
  const path = [...above, ...steps];
  return [
    ...[old, next, lines].flatMap((value) => textsAtRisk(value, path)),
    ...itemNames.flatMap(({ step, name }) => textsAtRisk(name, path.slice(0, above.length + step))),
    // As under `data`, every value inside a text may be a secret, whatever its key.
    ...(embedded?.changes ?? []).flatMap((field) => textsIn(field, ["data"])),
  ];
}
