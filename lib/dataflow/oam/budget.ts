import { invalidInput } from "../../base/failure.ts";
import { parsePath, writePath } from "../../base/field-path.ts";
import { type Json, stringifyJson } from "../../base/json.ts";

// Limits are needed because a few lines can name one large Component, or one large value, any number of times.
const MAX_OBJECTS = 5000;
const MAX_BYTES = 20 << 20;
const PADDING = "null,".length;

/** Counts the objects and bytes of one application's expansion before they are made. Each method throws at a limit. */
export type ExpansionBudget = {
  object(template: Json): void;
  copy<Value extends Json>(value: Value): Value;
  write<Root extends Json>(root: Root, fieldPath: string, value: Json): Root;
};

export function startBudget(): ExpansionBudget {
  let objects = 0;
  let bytes = 0;
  function copy<Value extends Json>(value: Value, extra = 0): Value {
    bytes += stringifyJson(value).length + extra;
    if (bytes > MAX_BYTES) throw invalidInput(`the expanded objects exceed ${MAX_BYTES >> 20} MB`);
    return value;
  }
  return {
    copy,
    object(template) {
      if (++objects > MAX_OBJECTS)
        throw invalidInput(`there are more than ${MAX_OBJECTS} workloads and traits`);
      copy(template);
    },
    write(root, fieldPath, value) {
      const path = parsePath(fieldPath);
      const padding = path.reduce<number>((sum, step) => sum + (typeof step === "number" ? step : 0), 0);
      return writePath(root, path, copy(value, fieldPath.length + padding * PADDING));
    },
  };
}
