import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import { type JsonObject, textAt } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Located } from "../../sync/record.ts";
import type { ClusterWriter } from "../ports/cluster-writer.ts";

/** The object; undefined if there is none; or why it could not be read. */
export type Live = JsonObject | undefined | Failure;

type Deletion = Omit<Parameters<ClusterWriter["delete"]>[2], "dryRun">;

/** A cluster during one pass. Each object is read once and cached. A write replaces the cached copy with its reply. */
export type ClusterSession = {
  read(object: Located): Promise<Live>;
  readAgain(object: Located): Promise<Live>;
  apply(object: Located, manifest: JsonObject): Promise<JsonObject>;
  /** A dry-run creation. */
  tryCreate(object: Located, manifest: JsonObject): Promise<void>;
  patch(object: Located, patch: JsonObject, subresource?: "status"): Promise<JsonObject | undefined>;
  delete(object: Located, deletion: Deletion): Promise<void>;
  /** Why something could not be read or written. From then on the pass prunes nothing. */
  readonly outage: string | undefined;
  readonly writes: number;
};

const READS_AT_ONCE = 16;

export const uidOf = (live: JsonObject | undefined) => textAt(live, "metadata", "uid");

/** `confirm` precedes every write, and throws if the pass may not make it. */
export function openCluster(
  open: () => Promise<ClusterWriter>,
  { dryRun, confirm }: { dryRun: boolean; confirm(): Promise<void> },
): ClusterSession {
  const cache = new Map<string, Promise<Live>>();
  const limit = pLimit(READS_AT_ONCE);
  let outage: Failure | undefined;
  let answered = 0;
  let unanswered = 0;
  let writes = 0;

  async function read(object: Located): Promise<Live> {
    // Give up early, since an unreachable cluster would cost a timeout for each object.
    if (outage && answered === 0 && unanswered >= READS_AT_ONCE) return outage;
    try {
      const live = await (await open()).get(object, object.name);
      answered++;
      return live;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.kind === "unavailable") unanswered++;
      outage ??= error;
      return error;
    }
  }

  async function write<T>(send: (writer: ClusterWriter) => Promise<T>): Promise<T> {
    await confirm();
    try {
      const reply = await send(await open());
      writes++;
      return reply;
    } catch (error) {
      if (error instanceof Failure && error.kind === "unavailable") outage ??= error;
      throw error;
    }
  }

  function learn<Stored extends JsonObject | undefined>(object: Located, stored: Stored): Stored {
    cache.set(objectKey(object), Promise.resolve(stored));
    return stored;
  }

  const cached = (object: Located) => remember(cache, objectKey(object), () => limit(read, object));
  return {
    read: cached,
    readAgain(object) {
      cache.delete(objectKey(object));
      return cached(object);
    },
    apply: async (object, manifest) =>
      learn(object, await write((writer) => writer.apply(object, object.name, manifest, { dryRun }))),
    async tryCreate(object, manifest) {
      await (await open()).create(object, manifest, { dryRun: true });
    },
    patch: async (object, patch, subresource) =>
      learn(
        object,
        await write((writer) => writer.patch(object, object.name, patch, { dryRun, subresource })),
      ),
    async delete(object, deletion) {
      await write((writer) => writer.delete(object, object.name, { ...deletion, dryRun }));
      if (dryRun) learn(object, undefined);
      else cache.delete(objectKey(object));
    },
    get outage() {
      return outage?.message;
    },
    get writes() {
      return writes;
    },
  };
}

/** Throws if the object could not be read. */
export function readable(live: Live): JsonObject | undefined {
  if (live instanceof Failure) throw new Failure("unavailable", live.message);
  return live;
}
