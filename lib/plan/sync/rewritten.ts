// A sync writes all of an application's objects, so a change to one can alter, recreate or fail at others.

import { formatPointerPath } from "../../base/field-path.ts";
import { someOf } from "../../base/printable.ts";
import type { RenderedObject } from "../../desired/objects/combine.ts";
import { describeObject } from "../../kube/manifest.ts";
import { runsToAnEnd } from "../../kube/runs.ts";
import type { Resource } from "../model/resource.ts";
import { chooseWrite } from "../objects/choose-write.ts";
import { diffObjects } from "../objects/diff-objects.ts";
import { isHookAppliedInPlace } from "../objects/hook-in-place.ts";
import { isAmong } from "./ignored.ts";
import { asRecreated, dataLostByHook, FORCED } from "./made-anew.ts";
import { type Changed, type Comparison, isOutOfSync } from "./out-of-sync.ts";
import { type LiveDifferences, withOverwritten } from "./overwritten.ts";

type Writing = Comparison & {
  readonly respectsIgnored: boolean;
  /** `ApplyOutOfSyncOnly=true`, or a self-heal. */
  readonly skipsUnchanged: boolean;
  /** A self-heal runs none. */
  readonly runsHooks: boolean;
  liveDifferencesOf(object: RenderedObject): LiveDifferences;
};

export type Rewritten = {
  readonly resource: Resource;
  /** Set if it is no hook, and runs again like one, as in `Job shop/migrate (Force=true,Replace=true)`. */
  readonly rerun?: string;
};

const UNWRITTEN =
  "it changes in Git, but this sync writes only the objects in which Argo CD sees a difference";
const APPLIED = "it is unchanged, but a sync applies every object";
const REPLACED = "it is unchanged, but Replace=true writes it on every sync";

/** What a sync does to one object, beyond what Git changes in it. */
export async function rewrite({ resource, old, next }: Changed, writing: Writing): Promise<Rewritten> {
  if (resource.action === "create" || resource.action === "delete") return { resource };
  const unserved = next && writing.options.kindOf(next.manifest).unserved;
  if (unserved?.isCertain) return { resource: { ...resource, refusal: unserved.cause } };
  if (resource.hook) return writing.runsHooks ? rerunHook(resource, next, writing) : { resource };
  if (!old || !next || next.unapplied) return { resource };
  const { skipsUnchanged, options } = writing;
  const isSame = resource.action === "same";
  const { isDrifted, ignored } = writing.liveDifferencesOf(next);
  const isArgoCd = options.applier !== "driftgate";
  if (isArgoCd && skipsUnchanged && !isDrifted && !isOutOfSync(old, next, writing))
    return { resource: isSame ? resource : asUnwritten(resource) };

  const written = await write(resource, old, next, writing);
  // driftgate's own sync writes ignored fields only with a changed manifest.
  if (writing.respectsIgnored || written.rerun || (!isArgoCd && isSame)) return written;
  return { resource: withOverwritten(written.resource, next, ignored) };
}

async function write(
  resource: Resource,
  old: RenderedObject,
  next: RenderedObject,
  writing: Writing,
): Promise<Rewritten> {
  const { options } = writing;
  const isSame = resource.action === "same";
  const live = options.liveOf?.(next.manifest);
  if (live === null) {
    const [created = resource] = await diffObjects([old], [next], { ...options, writesUnchanged: true });
    return { resource: created };
  }
  const { method, force } = chooseWrite(next.manifest, options, live ?? old.manifest);
  if (isSame && method === "replace" && force)
    return runsToAnEnd(next.manifest)
      ? { resource, rerun: `${describeObject(resource)} (${FORCED})` }
      : { resource: asRecreated(resource, next.manifest, FORCED) };

  // driftgate's own sync writes only what differs, and keeps random values.
  if (options.applier === "driftgate") return { resource };
  const { renewed, warnings } = withNewRandomValues(old, next, writing);
  if (renewed === next && !isSame) return { resource };
  const [written = resource] = await diffObjects([old], [renewed], { ...options, writesUnchanged: true });
  // What an apply would put back is listed as drift. The metadata that a replace would drop is only in these warnings.
  if (written.action === "same" && !written.refusal)
    return { resource: method === "replace" ? written : resource };
  const causes = warnings.length > 0 ? warnings : [method === "replace" ? REPLACED : APPLIED];
  return { resource: { ...written, warnings: [...causes, ...(written.warnings ?? [])] } };
}

function asUnwritten({ apiVersion, kind, namespace, name, file }: Resource): Resource {
  return { apiVersion, kind, namespace, name, file, action: "same", changes: [], warnings: [UNWRITTEN] };
}

/** A hook that holds data loses it. */
function rerunHook(resource: Resource, hook: RenderedObject | undefined, { options }: Writing): Rewritten {
  if (hook && options.applier === "driftgate" && isHookAppliedInPlace(hook.manifest)) return { resource };
  const loses = hook && dataLostByHook(resource, hook.manifest);
  return {
    resource: loses ? asRecreated(resource, hook.manifest, resource.hook?.join(", ") ?? "") : resource,
  };
}

/** Two fields with one id count as equal, so each random field that the sync writes gets an id of its own. */
function withNewRandomValues(
  old: RenderedObject,
  next: RenderedObject,
  { ignored, respectsIgnored }: Writing,
) {
  const kept = respectsIgnored ? ignored(next) : [];
  const fields = next.unknown?.filter(
    ({ cause, path, id }) =>
      cause === "random" && !isAmong(path, kept) && old.unknown?.some((was) => was.id === id),
  );
  if (!fields?.length) return { renewed: next, warnings: [] };
  const unknown = next.unknown?.map((field) =>
    fields.includes(field) ? { ...field, id: `${field.id} again` } : field,
  );
  const paths = someOf(fields.map(({ path }) => formatPointerPath(path)));
  return {
    renewed: { ...next, unknown },
    warnings: [
      `every sync writes a new random value to ${paths}; to keep it, set it in the chart's values, or use ignoreDifferences with RespectIgnoreDifferences=true`,
    ],
  };
}
