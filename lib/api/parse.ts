import { readManifests } from "../argo/resources.ts";
import { invalidInput } from "../base/failure.ts";
import type * as api from "./api.d.ts";
import { reporting } from "./input-error.ts";

export const parse: typeof api.parse = (text, file = "text") =>
  reporting(() => {
    if (typeof text !== "string") throw invalidInput("text: expected a string of YAML or JSON");
    // Node keeps a file's byte order mark in its text.
    return readManifests(text.replace(/^\ufeff/, ""), file).map(({ manifest }) => manifest);
  });
