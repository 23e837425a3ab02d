import type { Application } from "../../argo/application/application.ts";
import type { Installation } from "../../argo/installation/installation.ts";
import { bareReference, type ObjectReference } from "../../kube/identity.ts";
import type { HealthJudge } from "../../sync/health/judge.ts";
import type { Limits } from "../../sync/limits.ts";
import type { Result } from "../../sync/record.ts";
import type { WorkerContext } from "../clusters/context.ts";
import type { SyncPorts } from "../ports/cluster-writer.ts";
import type { ClusterSession } from "./cluster.ts";
import type { Desired } from "./desired.ts";
import type { Journal } from "./journal.ts";

/** A pass is one attempt to move an application's sync forward. A removed application's pass has only these fields. */
export type BasePass = {
  readonly ports: SyncPorts;
  readonly id: string;
  /** As it was when the pass began, which may be later than the worker's context. */
  readonly installation: Installation;
  readonly limits: Limits;
  readonly cluster: ClusterSession;
  readonly journal: Journal;
  readonly health: HealthJudge;
  /** What this pass has done with each object, by its key. */
  readonly results: Map<string, Result>;
  readonly dryRun: boolean;
  /** The keys of the objects that the server cannot judge until the writes before them are made. */
  readonly unchecked: Set<string>;
};

export type Pass = BasePass & {
  readonly context: WorkerContext;
  readonly application: Application;
  readonly desired: Desired;
};

export function resultFor(object: ObjectReference, action: Result["action"], message?: string): Result {
  return { ...bareReference(object), action, ...(message && { message }) };
}
