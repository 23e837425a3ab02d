import { at, compareText, isList, type Json, type JsonObject, textAt } from "../../base/json.ts";
import type { FieldProblem } from "./check.ts";
import type { Changes } from "./compare.ts";
import {
  difference,
  type FieldSet,
  fromFieldsV1,
  intersection,
  isEmpty,
  NOTHING,
  pathsOf,
  serverPath,
  toFieldsV1,
  union,
} from "./field-set.ts";

export type Writer = {
  readonly manager: string;
  readonly operation: "Apply" | "Update";
  readonly apiVersion: string;
  readonly subresource?: string;
};
/** One item of `managedFields`. */
export type ManagedFieldsEntry = Writer & { readonly time?: string; readonly fields: FieldSet };
export type Conflict = Writer & { readonly path: string };

const MAX_UPDATE_ENTRIES = 10;

export function sameWriter(a: Writer, b: Writer): boolean {
  return (
    a.manager === b.manager &&
    a.operation === b.operation &&
    a.subresource === b.subresource &&
    (a.operation === "Apply" || a.apiVersion === b.apiVersion)
  );
}

export function readEntries(object: Json | undefined): {
  entries: ManagedFieldsEntry[];
  problems: FieldProblem[];
} {
  const path = ["metadata", "managedFields"];
  const items = at(object, ...path) ?? [];
  if (!isList(items)) return { entries: [], problems: [{ path, cause: "must be a list" }] };
  const entries = items.map(readEntry);
  const cause = "needs an apiVersion, the operation Apply or Update, and valid fieldsV1";
  return {
    entries: entries.filter((entry) => entry !== undefined),
    problems: entries.flatMap((entry, i) => (entry ? [] : [{ path: [...path, i], cause }])),
  };
}

/** Parses `managedFields` that were stored apart from their object, and skips invalid entries. */
export function entriesIn(managedFields: readonly Json[]): ManagedFieldsEntry[] {
  return managedFields.flatMap((item) => readEntry(item) ?? []);
}

function readEntry(item: Json): ManagedFieldsEntry | undefined {
  const operation = textAt(item, "operation");
  const apiVersion = textAt(item, "apiVersion");
  const fields = fromFieldsV1(at(item, "fieldsV1") ?? {});
  if (!fields || !apiVersion || (operation !== "Apply" && operation !== "Update")) return undefined;
  const manager = textAt(item, "manager") ?? "";
  const subresource = textAt(item, "subresource") || undefined;
  return { manager, operation, apiVersion, subresource, time: textAt(item, "time"), fields };
}

/** Serialises entries in the server's order, and leaves out empty entries. */
export function writeEntries(entries: readonly ManagedFieldsEntry[]): JsonObject[] {
  return entries
    .filter(({ fields }) => !isEmpty(fields))
    .sort(inServerOrder)
    .map(({ manager, operation, apiVersion, time, fields, subresource }) => ({
      manager,
      operation,
      apiVersion,
      ...(time && { time }),
      fieldsType: "FieldsV1",
      fieldsV1: toFieldsV1(fields),
      ...(subresource && { subresource }),
    }));
}

function inServerOrder(a: ManagedFieldsEntry, b: ManagedFieldsEntry): number {
  const keys = ["operation", "time", "manager", "apiVersion", "subresource"] as const;
  return keys.reduce((order, key) => order || compareText(a[key] ?? "", b[key] ?? ""), 0);
}

export function conflictsWith(others: readonly ManagedFieldsEntry[], written: FieldSet): Conflict[] {
  return others
    .flatMap(({ fields, time: _, ...writer }) =>
      pathsOf(intersection(fields, written)).map((path) => ({ ...writer, path: serverPath(path) })),
    )
    .sort((a, b) => compareText(a.manager, b.manager) || compareText(a.path, b.path));
}

/** Takes the fields that another manager wrote or removed out of these entries. */
export function release(
  entries: readonly ManagedFieldsEntry[],
  { written, removed }: Changes,
): ManagedFieldsEntry[] {
  const lost = union(written, removed);
  return entries
    .map((entry) => ({ ...entry, fields: difference(entry.fields, lost) }))
    .filter(({ fields }) => !isEmpty(fields));
}

/** Adds the fields of `gain` to its writer's entry. */
export function credit(
  entries: readonly ManagedFieldsEntry[],
  gain: ManagedFieldsEntry,
): ManagedFieldsEntry[] {
  const held = entries.find((entry) => sameWriter(entry, gain))?.fields ?? NOTHING;
  return [
    ...entries.filter((entry) => !sameWriter(entry, gain)),
    { ...gain, fields: union(held, gain.fields) },
  ];
}

/** Folds the oldest Update entries of each version into `ancient-changes`, until few enough are left. */
export function capUpdates(entries: readonly ManagedFieldsEntry[]): readonly ManagedFieldsEntry[] {
  const updates = entries.filter(({ operation }) => operation === "Update").sort(inServerOrder);
  const oldest = new Map<string, ManagedFieldsEntry>();
  let capped = entries;
  let excess = updates.length - MAX_UPDATE_ENTRIES;
  for (const entry of updates) {
    if (excess <= 0) break;
    const { apiVersion, time } = entry;
    const first = oldest.get(apiVersion);
    if (!first) {
      oldest.set(apiVersion, entry);
      continue;
    }
    const fields = union(first.fields, entry.fields);
    const rest = capped.filter((other) => other !== first && other !== entry);
    const folded = credit(rest, {
      manager: "ancient-changes",
      operation: "Update",
      apiVersion,
      time,
      fields,
    });
    excess -= capped.length - folded.length;
    capped = folded;
  }
  return capped;
}
