import { at, type Json, textAt } from "../../../base/json.ts";

// Each function returns the pull request's number if the event can change its plan: new commits, or a new base branch.
// A payload without an action, such as a test delivery, is planned too.

const numberIn = (value: Json | undefined) =>
  typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : undefined;

/** Gitea says `synchronized` for `synchronize`, and `changes.ref` for `changes.base`. */
export function pullToPlan(payload: Json): number | undefined {
  const action = textAt(payload, "action") ?? "opened";
  const retargeted = action === "edited" && (at(payload, "changes", "base") ?? at(payload, "changes", "ref"));
  if (!retargeted && !["opened", "reopened", "synchronize", "synchronized"].includes(action))
    return undefined;
  return numberIn(at(payload, "number") ?? at(payload, "pull_request", "number"));
}

/** GitLab calls nearly everything an `update`. One with new commits has `oldrev`. */
export function mergeRequestToPlan(payload: Json): number | undefined {
  const request = at(payload, "object_attributes");
  const action = textAt(request, "action") ?? "open";
  const moved = action === "update" && (at(request, "oldrev") || at(payload, "changes", "target_branch"));
  return moved || ["open", "reopen"].includes(action) ? numberIn(at(request, "iid")) : undefined;
}
