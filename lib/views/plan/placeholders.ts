import type { PlanItem } from "./item.ts";

export const ROLES = ["application", "cluster", "namespace"] as const;

type Role = (typeof ROLES)[number];
export type Names = Readonly<Record<Role, string>>;

export const PLACEHOLDER = /<(?:application|cluster|namespace)>/;
// Replace only names that cannot occur outside a JSON string, so that the values stay valid JSON.
const REPLACEABLE = /^(?!(?:true|false|null)$)[a-z][\w.:/-]*$/i;
const WORD_BEFORE = /[a-z\d\\]/i;
const WORD_AFTER = /[a-z\d]/i;

/** An item's grouping keys, which ignore its namespace: an exact key, then a key with `names` replaced, if any occur. */
export function keysOf({ tone, object, text, details, destructive }: PlanItem, names: Names): string[] {
  let shape = `${tone} ${destructive} ${object?.action} ${!object?.namespace}`;
  const texts = [object?.name ?? "", text];
  for (const detail of details) {
    shape += ` ${detail.tone}${detail.hunks?.length ?? ""}`;
    texts.push(detail.label, detail.old ?? "", detail.new ?? "", detail.instead ?? "", detail.note ?? "");
    for (const line of detail.hunks ?? []) texts.push(line);
  }
  const type = `${object?.apiVersion}\0${object?.kind}`;
  const exact = texts.join("\0");
  // A text that holds a placeholder or the separator could collide with another item's key.
  if (PLACEHOLDER.test(exact) || texts.some((part) => part.includes("\0")))
    return [JSON.stringify([shape, type, texts])];
  const general = rewriter(names, ROLES)(exact);
  const keyOf = (body: string) => `${shape}\0${type}\0${body}\0`;
  return general === exact ? [keyOf(exact)] : [keyOf(exact), keyOf(general)];
}

/** Rewrites the same texts as `keysOf` does. */
export function withPlaceholders(item: PlanItem, names: Names, replaced: readonly Role[]): PlanItem {
  const rewrite = rewriter(names, replaced);
  return {
    ...item,
    object: item.object && { ...item.object, name: rewrite(item.object.name) },
    text: rewrite(item.text),
    details: item.details.map((detail) => ({
      tone: detail.tone,
      label: rewrite(detail.label),
      old: detail.old && rewrite(detail.old),
      new: detail.new && rewrite(detail.new),
      instead: detail.instead && rewrite(detail.instead),
      note: detail.note && rewrite(detail.note),
      hunks: detail.hunks?.map(rewrite),
    })),
  };
}

/** Replaces the names that have a role in `replaced`, where they stand as whole words. */
export function rewriter(names: Names, replaced: readonly Role[]): (text: string) => string {
  // The longest first: an application is often named after its cluster.
  const roles = ROLES.filter((role) => REPLACEABLE.test(names[role])).sort(
    (a, b) => names[b].length - names[a].length,
  );
  function rewrite(text: string, from: number): string {
    const role = roles[from];
    if (!role) return text;
    const name = names[role];
    let written = "";
    let start = 0;
    for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, Math.max(at + 1, start))) {
      if (WORD_BEFORE.test(text.charAt(at - 1)) || WORD_AFTER.test(text.charAt(at + name.length))) continue;
      written += rewrite(text.slice(start, at), from + 1) + (replaced.includes(role) ? `<${role}>` : name);
      start = at + name.length;
    }
    return written + rewrite(text.slice(start), from + 1);
  }
  return (text) => rewrite(text, 0);
}
