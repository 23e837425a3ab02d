import type { PullJob, PullResult, StoredPlan } from "./records.ts";
import type { LeaseStore } from "./store.ts";

export type PullStore = {
  queuePull(job: PullJob): Promise<void>;
  /** Oldest first. */
  listPulls(): Promise<(PullJob & { readonly attempts: number })[]>;
  /** False if the job is gone. From then on no earlier lease can take it off the queue, and so leave a status pending. */
  countPullAttempt(run: string, fence: number): Promise<boolean>;
  /** Stores the result, unless one is there, and then takes the job off its queue. */
  finishPull(run: string, result: PullResult, fence: number, now: number): Promise<void>;
  getPullResult(run: string, now: number): Promise<PullResult | undefined>;
  /** Each pull request has a lease of its own, so that a plan holds up neither a push nor another plan. */
  pullLease(key: string): LeaseStore;
  putPlan(plan: StoredPlan): Promise<void>;
  getPlan(id: string, now: number): Promise<StoredPlan | undefined>;
};
