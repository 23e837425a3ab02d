import type { Application } from "../../argo/application/application.ts";
import { Failure } from "../../base/failure.ts";
import { loadCatalog } from "../../desired/kinds.ts";
import { diffApplication, type Version } from "../../plan/application.ts";
import type { ApplicationPlan } from "../../plan/model/plan.ts";
import type { World } from "../clusters/context.ts";
import { observedState } from "../clusters/observed.ts";
import { contained } from "../ports/contained.ts";
import type { Revision } from "../state/records.ts";
import type { FleetStore } from "../state/store.ts";
import type { TaskContext } from "./publish.ts";

/** A stored revision's objects, under the schemas that it was recorded with. */
export async function storedVersion(
  application: Application,
  { render, kinds = {}, spec, server }: Revision,
  store: Pick<FleetStore, "getRender">,
  world: World,
): Promise<Version> {
  const objects = await store.getRender(render);
  const kindOf = await loadCatalog(
    objects.map(({ manifest }) => manifest),
    kinds,
    world,
  );
  return { application: { ...application, spec }, server, objects, kindOf };
}

/** What a new revision does to the one before it. A plan that cannot be made says so, and holds nothing up. */
export async function planRevision(
  previous: Revision | undefined,
  next: Version,
  { ports, world, run }: TaskContext,
): Promise<ApplicationPlan> {
  const { namespace, name } = next.application.metadata;
  const old = previous && (await storedVersion(next.application, previous, ports.store, world));
  const sight = old?.server === next.server ? await observedState(ports.store, old) : undefined;
  const diff = await contained(diffApplication({ old, next, sight }), ports.log, { run, application: name });
  const heading = { namespace, name, ...(!old && { lifecycle: "added" as const }) };
  if (diff instanceof Failure)
    return {
      ...heading,
      outcome: "failed",
      message: diff.message,
      resources: [],
      unchanged: 0,
      unsatisfied: [],
    };
  // A created object is in the stored render already.
  const resources = diff.resources.map((resource) =>
    resource.action === "create" ? { ...resource, changes: [] } : resource,
  );
  return { ...heading, outcome: "planned", ...diff, resources };
}
