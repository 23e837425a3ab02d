import { RE2JS } from "re2js";
import { invalidInput } from "../../../base/failure.ts";
import { baseOf, parseHttpUrl } from "../../../base/http-url.ts";
import { own } from "../../../base/json.ts";
import { hasTags } from "../../../gotemplate/renderer.ts";
import type { LocalInputs } from "./generator.ts";

// What the specs of the remote generators have in common.

/** When a spec is read. At `check`, text with `{{tags}}` is not rendered yet, and so cannot be validated. */
export type SpecStage = "check" | "run";

export function isSettled(text: string, stage: SpecStage): boolean {
  return stage === "run" || !hasTags(text);
}

/** A URL to append paths to. The Failure never quotes the text, which may hold a password. */
export function toBaseUrl(text: string, field: string): string {
  const url = parseHttpUrl(text);
  if (!url) throw invalidInput(`${field}: expected an http(s) URL`);
  if (url.username || url.password) throw invalidInput(`${field}: holds credentials; move them to a Secret`);
  if (url.search || url.hash) throw invalidInput(`${field}: must not have a query or a fragment`);
  return baseOf(url);
}

export type Matcher = (text: string) => boolean;

/** An unanchored RE2 search. Without a pattern, everything matches. */
export function toMatcher(pattern: string | null | undefined, field: string, stage: SpecStage): Matcher {
  if (!pattern || !isSettled(pattern, stage)) return () => true;
  try {
    const regex = RE2JS.compile(pattern);
    return (text) => regex.matcher(text).find();
  } catch {
    throw invalidInput(`${field}: ${JSON.stringify(pattern)} is not a valid RE2 expression`);
  }
}

type Settings = {
  /** For messages: `ConfigMap "name"`. */
  readonly place: string;
  optional(key: string): string | undefined;
  required(key: string): string;
};

/** A ConfigMap's values, trimmed, since block scalars end in a newline. An empty value counts as unset. */
export function settingsIn(name: string, inputs: LocalInputs): Settings {
  const place = `ConfigMap ${JSON.stringify(name)}`;
  const data = inputs.configMap(name);
  if (!data) throw invalidInput(`${place} is not known; provide it in the set's namespace`);
  const optional = (key: string) => own(data, key)?.trim() || undefined;
  return {
    place,
    optional,
    required(key) {
      const value = optional(key);
      if (value === undefined) throw invalidInput(`${place} needs the key ${key}`);
      return value;
    },
  };
}
