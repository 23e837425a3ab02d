import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import { type JsonObject, textAt } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import type { Limits } from "../../sync/limits.ts";
import type { Located } from "../../sync/record.ts";
import type { ClusterWriter, WriteOptions } from "../ports/cluster-writer.ts";

/** The object; undefined if there is none; or why it could not be read. */
export type Live = JsonObject | undefined | Failure;

type Deletion = Omit<Parameters<ClusterWriter["delete"]>[2], "dryRun">;

export type Updater = {
  apply(object: Located, manifest: JsonObject): Promise<JsonObject>;
  patch(object: Located, patch: JsonObject, options?: WriteOptions): Promise<JsonObject | undefined>;
};

/** A cluster during one pass. Each object is read once and cached. A write replaces the cached copy with its reply. */
export type ClusterSession = Updater & {
  read(object: Located): Promise<Live>;
  readAgain(object: Located): Promise<Live>;
  /** Reads an object that is not the application's, so a failure is no `outage`. */
  readOther(object: Located): Promise<Live>;
  /** Writes that the server checks and does not keep. They leave the cache as it is. */
  readonly trial: Updater & {
    create(object: Located, manifest: JsonObject, options: WriteOptions): Promise<JsonObject>;
  };
  /** For the Application's own status, which no project limits. */
  patchStatus(object: Located, status: JsonObject): Promise<void>;
  delete(object: Located, deletion: Deletion): Promise<void>;
  /** Why something could not be read or written. From then on the pass prunes nothing. */
  readonly outage: string | undefined;
  readonly writes: number;
};

const READS_AT_ONCE = 16;

export const uidOf = (live: JsonObject | undefined) => textAt(live, "metadata", "uid");

export async function readFrom(open: () => Promise<ClusterWriter>, object: Located): Promise<Live> {
  try {
    return await (await open()).get(object, object.name);
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

type SessionOptions = {
  readonly dryRun: boolean;
  readonly limits: Limits;
  /** Precedes every write, and throws if the pass may not make it. */
  confirm(): Promise<void>;
};

/** No write that is beyond the `limits` is sent, whichever part of a sync asks for it. */
export function openCluster(
  open: () => Promise<ClusterWriter>,
  { dryRun, limits, confirm }: SessionOptions,
): ClusterSession {
  const cache = new Map<string, Promise<Live>>();
  const others = new Map<string, Promise<Live>>();
  const limit = pLimit(READS_AT_ONCE);
  let outage: Failure | undefined;
  let answered = 0;
  let unanswered = 0;
  let writes = 0;

  async function read(object: Located): Promise<Live> {
    // Give up early, since an unreachable cluster would cost a timeout for each object.
    if (outage && answered === 0 && unanswered >= READS_AT_ONCE) return outage;
    const live = await readFrom(open, object);
    if (!(live instanceof Failure)) answered++;
    else {
      if (live.kind === "unavailable") unanswered++;
      outage ??= live;
    }
    return live;
  }

  async function write<T>(
    refusal: string | undefined,
    send: (writer: ClusterWriter) => Promise<T>,
  ): Promise<T> {
    if (refusal) throw new Failure("invalid-spec", refusal, { code: "forbidden" });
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

  async function attempt<T>(send: (writer: ClusterWriter) => Promise<T>): Promise<T> {
    await confirm();
    return send(await open());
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
    readOther: (object) => remember(others, objectKey(object), () => readFrom(open, object)),
    apply: async (object, manifest) =>
      learn(
        object,
        await write(limits.whyNoWrite(object), (writer) =>
          writer.apply(object, object.name, manifest, { dryRun }),
        ),
      ),
    trial: {
      apply: (object, manifest) =>
        attempt((writer) => writer.apply(object, object.name, manifest, { dryRun: true })),
      patch: (object, patch, options) =>
        attempt((writer) => writer.patch(object, object.name, patch, { ...options, dryRun: true })),
      create: (object, manifest, options) =>
        attempt((writer) => writer.create(object, manifest, { ...options, dryRun: true })),
    },
    patch: async (object, patch, options) =>
      learn(
        object,
        await write(limits.whyNoWrite(object), (writer) =>
          writer.patch(object, object.name, patch, { ...options, dryRun }),
        ),
      ),
    async patchStatus(object, status) {
      const send = (subresource?: "status") =>
        write(undefined, (writer) => writer.patch(object, object.name, { status }, { dryRun, subresource }));
      // In Argo CD's CRD, `status` is no subresource.
      if (!(await send("status"))) await send();
    },
    async delete(object, deletion) {
      await write(limits.whyNoDeletion(object), (writer) =>
        writer.delete(object, object.name, { ...deletion, dryRun }),
      );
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
