import { invalidInput } from "../../../lib/base/failure.ts";
import type { Request } from "../../http.ts";

export function wholeNumberIn({ query }: Request, name: string): number | undefined {
  const text = query[name];
  if (text !== undefined && !/^\d{1,15}$/.test(text)) throw invalidInput(`${name} must be a whole number`);
  return text === undefined ? undefined : Number(text);
}
