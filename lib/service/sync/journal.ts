import { Failure } from "../../base/failure.ts";
import { canonicalJson, type JsonObject } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import { showsOurApply } from "../../sync/prune.ts";
import type { Applied, Intended, Operation, SyncRecord } from "../../sync/record.ts";
import { uidOf } from "./cluster.ts";
import type { BasePass } from "./context.ts";

/** An application's sync record while a pass changes it. */
export type Journal = {
  readonly record: SyncRecord;
  note(change: Partial<SyncRecord>): void;
  replace(record: SyncRecord): void;
  noteOperation(change: Partial<Operation>): void;
  /** Writes what was noted, if that changed anything. */
  save(): Promise<void>;
};

export function openJournal(stored: SyncRecord, write: (record: SyncRecord) => Promise<void>): Journal {
  let record = stored;
  let saved = canonicalJson(stored);
  return {
    get record() {
      return record;
    },
    note(change) {
      record = { ...record, ...change };
    },
    replace(next) {
      record = next;
    },
    noteOperation(change) {
      record = { ...record, operation: record.operation && { ...record.operation, ...change } };
    },
    async save() {
      const text = canonicalJson(record);
      if (text !== saved) await write(record);
      saved = text;
    },
  };
}

export function noteApplied(
  journal: Journal,
  object: Intended,
  stored: JsonObject,
  content: Partial<Applied> = {},
): void {
  const entry = { ...object, uid: uidOf(stored) ?? "", ...content };
  const key = objectKey(object);
  const { inventory, intent } = journal.record;
  journal.note({
    inventory: { ...inventory, [key]: entry },
    intent: intent?.filter((each) => objectKey(each) !== key),
  });
}

export function forget(journal: Journal, keys: readonly string[]): void {
  const gone = new Set(keys);
  const kept = Object.entries(journal.record.inventory).filter(([key]) => !gone.has(key));
  journal.note({ inventory: Object.fromEntries(kept) });
}

/** Records that these objects are about to be written, so that none is lost if the worker dies before the reply. */
export async function intend(
  journal: Journal,
  object: Intended,
  upcoming: readonly Intended[] = [],
): Promise<void> {
  const intent = new Map(journal.record.intent?.map((each) => [objectKey(each), each]));
  if (intent.has(objectKey(object))) return;
  for (const each of [object, ...upcoming]) intent.set(objectKey(each), each);
  journal.note({ intent: [...intent.values()] });
  await journal.save();
}

/** Adds to the inventory what an interrupted pass wrote. An object that cannot be read stays in the intent. */
export async function recoverIntent({ journal, cluster }: BasePass): Promise<void> {
  const { intent = [] } = journal.record;
  const found = await Promise.all(
    intent.map(async (object) => ({ object, live: await cluster.read(object) })),
  );
  for (const { object, live } of found) {
    // Record no fingerprint, since the live object may come from a manifest that Git has since reverted.
    if (live && !(live instanceof Failure) && showsOurApply(live)) noteApplied(journal, object, live);
  }
  const unread = found.filter(({ live }) => live instanceof Failure).map(({ object }) => object);
  journal.note({ intent: unread.length > 0 ? unread : undefined });
}
