import * as z from "zod";
import { isObject } from "./json.ts";

/** A map from text to text. Unlike `z.record`, it keeps a key named `__proto__`. */
export const textMap = z.custom<Readonly<Record<string, string>>>(
  (value) => isObject(value) && Object.values(value).every((item) => typeof item === "string"),
  "expected a map of strings; put numbers and booleans in quotes",
);
