import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createLog } from "../lib/adapters/aws/log.ts";
import { createQueue } from "../lib/adapters/aws/queue.ts";
import { createStore } from "../lib/adapters/store/store.ts";
import type { IngestPorts } from "../lib/service/runs/runs.ts";
import { configuredTable, setting } from "./environment.ts";

/** The adapters of every function that queues runs. Admission wires its own, to stay small. */
export function ingestPorts(functionName: string): IngestPorts {
  return {
    store: createStore(configuredTable()),
    queue: createQueue(setting("DRIFTGATE_QUEUE_URL")),
    randomBytes,
    clock: { now: Date.now, sleep },
    log: createLog(functionName),
  };
}
