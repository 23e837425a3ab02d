import { describeError } from "../ports/describe-error.ts";
import type { Ports } from "../ports/ports.ts";
import type { QueuedRun } from "../state/records.ts";
import { queuedAt } from "./runs.ts";

/** Best effort: it never throws. */
export async function noteDelivery(
  { store, log }: Pick<Ports, "store" | "log">,
  { id, trigger }: QueuedRun,
): Promise<void> {
  if (trigger.kind !== "push") return;
  await store
    .noteDelivery({ repositories: trigger.repositories, at: queuedAt(id) })
    .catch((error) => log.warn("the delivery's time was not noted", describeError(error)));
}
