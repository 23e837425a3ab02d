import { invalidInput } from "../base/failure.ts";
import { exactInteger, isObject, type Json, setOwn } from "../base/json.ts";
import { MAX_NESTING } from "../kube/yaml/parse-budget.ts";

/**
 * A copy that is JSON throughout. As in `JSON.stringify`, undefined fields are left out and `toJSON` is used.
 * Unlike there, what would be lost in silence is refused. No key is named, since a Secret's may be its value.
 */
export function toJson(given: unknown, depth = 0): Json {
  if (depth > MAX_NESTING) throw invalidInput(`holds itself, or its nesting exceeds ${MAX_NESTING} levels`);
  const value = hasToJson(given) ? given.toJSON() : given;
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "bigint") return exactInteger(value);
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (Array.isArray(value)) return Array.from(value, (item) => toJson(item, depth + 1));

  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (type !== "Object" || !isObject(value))
    throw invalidInput(
      `expected JSON, found ${typeof value === "number" || value === undefined ? value : `a ${type}`}`,
    );
  const copy: Record<string, Json> = {};
  for (const [key, field] of Object.entries(value))
    if (field !== undefined) setOwn(copy, key, toJson(field, depth + 1));
  return copy;
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return (
    typeof value === "object" && value !== null && "toJSON" in value && typeof value.toJSON === "function"
  );
}

/** A result may hold a schema's default, which later calls use too. So the caller gets a copy. */
export function detached<T>(result: T): T {
  return structuredClone(result);
}
