import { batched } from "../../base/concurrency.ts";
import { Superseded } from "../state/store.ts";
import type { Ports } from "./ports.ts";

export const LEASE_MILLISECONDS = 15_000;

export type Lease = {
  readonly fence: number;
  /**
   * Proves that no successor had begun when it was called, or throws Superseded. So whatever was read
   * before it, a successor reads later; and whatever was written before it, a successor sees.
   */
  confirm(): Promise<void>;
  release(): Promise<void>;
};

/** One lease covers an installation, and one run attempt. It is renewed until it is released. */
export async function acquireLease({
  store,
  clock,
}: Pick<Ports, "store" | "clock">): Promise<Lease | { busyUntil: number }> {
  const acquired = await store.acquireLease(clock.now(), clock.now() + LEASE_MILLISECONDS);
  if ("busyUntil" in acquired) return acquired;
  const { fence } = acquired;

  let released = false;
  const renew = batched<void, void>(() =>
    store.renewLease(fence, released ? 0 : clock.now() + LEASE_MILLISECONDS),
  );
  // A missed beat is harmless: every publication confirms the lease for itself.
  const heartbeat = setInterval(() => renew().catch(() => {}), LEASE_MILLISECONDS / 3).unref();
  return {
    fence,
    confirm: renew,
    async release() {
      clearInterval(heartbeat);
      released = true;
      await renew().catch((error) => {
        if (!(error instanceof Superseded)) throw error;
      });
    },
  };
}

/** How long to put off work whose lease another holds. */
export function secondsUntilFree({ busyUntil }: { busyUntil: number }, clock: Ports["clock"]): number {
  return Math.max(1, Math.ceil((busyUntil - clock.now()) / 1000));
}
