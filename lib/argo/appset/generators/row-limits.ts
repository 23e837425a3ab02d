import { invalidInput } from "../../../base/failure.ts";

const MAX_ROWS = 250_000;
const MAX_FIELDS = 10_000_000;
const MAX_GENERATED_MEGABYTES = 1024;

/** The fields that rows may still take, counted down in place. Few rows fill the memory too, if they are wide. */
export type Room = { fields: number };

export function newRoom(): Room {
  return { fields: MAX_FIELDS };
}

export function takeRoom(room: Room, fields: number): void {
  room.fields -= fields;
  if (room.fields < 0) throw invalidInput(`the rows hold more than ${MAX_FIELDS} fields in all`);
}

export function checkRowCount(count: number): void {
  if (count > MAX_ROWS) throw invalidInput(`gives more than ${MAX_ROWS} rows`);
}

/** Applications share the parts of a template that have no tag, but each is printed and stored whole. */
export function checkGeneratedSize(bytes: number): void {
  if (bytes > MAX_GENERATED_MEGABYTES * 2 ** 20)
    throw invalidInput(`the template, once for each row, exceeds ${MAX_GENERATED_MEGABYTES} MB`);
}
