import { own } from "../../base/json.ts";

const ESCAPES = { underscores: "__", dot: ".", dash: "-", slash: "/" };

/** The field that a rule means: `max__dash__size` is `max-size`, and a reserved word is `__namespace__`. */
export function unescapeField(name: string): string {
  return name.replace(/__([a-z]+)__/g, (_, word: string) => own(ESCAPES, word) ?? word);
}
