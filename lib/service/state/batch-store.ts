import type { Resolved } from "../../desired/application/resolve.ts";
import type { ApplicationRecord, RunEntry } from "./records.ts";

/** An application to reconcile, at the commits that its run has resolved. */
export type Task = { readonly record: ApplicationRecord; readonly resolved: Resolved };

/** A share of one round of a run, which another worker does under that run's fence. */
export type Batch = {
  readonly id: string;
  readonly run: string;
  readonly fence: number;
  readonly round: number;
  readonly tasks: readonly Task[];
};

/** In the tasks' order. Null for a task that was not begun, for lack of time. */
export type BatchResult = readonly (Reconciled | null)[];

export type BatchStore = {
  offerBatch(batch: Batch, now: number): Promise<void>;
  /** The batches that no worker has taken, oldest first. */
  listOpenBatches(): Promise<Pick<Batch, "id" | "fence">[]>;
  /** True only for the first caller. Workers share the run's fence, so it could not keep two of them apart. */
  takeBatch(id: string, until: number): Promise<boolean>;
  /** `until: 0` says that no result will come. */
  holdBatch(id: string, until: number): Promise<void>;
  getBatch(id: string): Promise<Batch | undefined>;
  finishBatch(id: string, result: BatchResult, now: number): Promise<void>;
  /** `heldUntil` is undefined while it is open. */
  checkBatch(id: string): Promise<{ heldUntil?: number; result?: BatchResult }>;
  dropBatch(id: string): Promise<void>;
  /** The fence of the installation's latest lease. */
  latestFence(): Promise<number>;
};

export type Reconciled = { readonly record: ApplicationRecord; readonly entry: RunEntry };
