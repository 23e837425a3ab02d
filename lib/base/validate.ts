import { type $ZodType, safeParse } from "zod/v4/core";
import { invalidInput } from "./failure.ts";
import { formatPath } from "./field-path.ts";

/** Validates external data. The Failure names each wrong field but quotes no value, so it is safe to show. */
export function validate<T>(schema: $ZodType<T>, value: unknown): T {
  const result = safeParse(schema, value);
  if (result.success) return result.data;
  const causes = result.error.issues.slice(0, 5).map(({ path, message }) => {
    const place = formatPath(path.map((step) => (typeof step === "number" ? step : String(step))));
    return place ? `${place}: ${message}` : message;
  });
  throw invalidInput(causes.join("; "));
}
