import { canonicalJson } from "../../base/json.ts";
import type { Operation, SyncRecord } from "../../sync/record.ts";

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
