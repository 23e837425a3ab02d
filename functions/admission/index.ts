import { createLog } from "../../lib/adapters/aws/log.ts";
import { createCounter } from "../../lib/adapters/aws/metrics.ts";
import { guardReader } from "../../lib/adapters/store/guard-reader.ts";
import { recorder } from "../../lib/adapters/store/recorder.ts";
import { digestKeyFrom } from "../../lib/base/digest.ts";
import type { Jq } from "../../lib/base/jq.ts";
import type { AdmitPorts } from "../../lib/service/admission/check.ts";
import type { Queue } from "../../lib/service/ports/ports.ts";
import { configuredTable, setting } from "../environment.ts";
import { createAdmissionHandler } from "./handler.ts";

const digestKeyId = setting("DRIFTGATE_DIGEST_KEY_ID");
const queueUrl = setting("DRIFTGATE_QUEUE_URL");
const table = configuredTable();
let jq: Promise<Jq> | undefined;
let queue: Queue | undefined;
let digestSecret: (() => Promise<string>) | undefined;

const ports: AdmitPorts = {
  store: { ...guardReader(table), ...recorder(table) },
  queue: {
    async wake(...message) {
      // Only the review of an object with outputs needs this client.
      queue ??= (await import("../../lib/adapters/aws/queue.ts")).createQueue(queueUrl);
      await queue.wake(...message);
    },
  },
  jq: {
    async selectPaths(...given) {
      // Loaded on demand: jq needs worker threads, and few reviews need jq.
      jq ??= import("../../lib/adapters/jq/jq.ts").then(({ createJq }) => createJq());
      return (await jq).selectPaths(...given);
    },
  },
  clock: { now: Date.now },
  count: createCounter("admission"),
  log: createLog("admission"),
  async digestKey() {
    // Only a Secret's review needs this client, so no other cold start pays for loading it.
    digestSecret ??= (await import("../../lib/adapters/aws/secret-store.ts")).cachedSecret(digestKeyId);
    return digestKeyFrom(await digestSecret());
  },
};

// Only a local stack sets this. On Lambda, the function's own timeout leaves no room for more than the default.
export const handler = createAdmissionHandler(
  ports,
  Number(process.env.DRIFTGATE_REVIEW_SECONDS) || undefined,
);
