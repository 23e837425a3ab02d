import { tidy } from "../../lib/service/jobs/tidy.ts";
import type { Ports } from "../../lib/service/ports/ports.ts";
import { tombstoneOf } from "../../lib/service/publish/release.ts";
import { loadFleet } from "../../lib/service/state/fleet.ts";
import { createMemoryTable, storeOver } from "./memory-table.ts";

const APPLICATIONS = ["shop", "billing", "red", "green", "root", "cache"];

/** When in a day the applications have their turns at the clean-up. A schedule that starts elsewhere would miss it. */
export async function cleanUpTimes(midnight: number): Promise<number[]> {
  const table = createMemoryTable();
  const times: number[] = [];
  const store = {
    ...storeOver(async (command) => table.execute(command)),
    expirePlans: async (_application: string, _current: number, now: number) => void times.push(now),
  };
  const tombstones = APPLICATIONS.map((name) =>
    tombstoneOf({ namespace: "argocd", name }, { kind: "direct" }),
  );
  const fleet = { ...(await loadFleet(store)), tombstones };
  for (let minute = 0; minute < 24 * 60; minute++)
    await tidy({ store, clock: { now: () => midnight + minute * 60_000 } } as unknown as Ports, fleet);
  return times;
}
