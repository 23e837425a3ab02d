const MAX_NAME_LENGTH = 253;

/** Argo CD's `normalize`: the nearest DNS subdomain name. */
export function normalize(text: string): string {
  // Go lowers each character on its own, so the dotted capital I stays one character.
  const lower = text.replaceAll("\u0130", "i").toLowerCase();
  return lower
    .replace(/[^a-z0-9.-]/gu, "-")
    .slice(0, MAX_NAME_LENGTH)
    .replace(/^[.-]+|[.-]+$/g, "");
}

/** Argo CD's `slugify`. A smart cut keeps whole words where it can. A `max` of 0 or less means no limit. */
export function slugify(text: string, max = 50, smart = true): string {
  const dashed = normalize(text).replaceAll(".", "-");
  const cut = smart || max <= 0 ? dashed : dashed.slice(0, max);
  const slug = cut.replace(/-{2,}/g, "-").replace(/^-|-$/g, "");
  if (max <= 0 || slug.length <= max) return slug;
  const dash = slug.lastIndexOf("-", max);
  return slug.slice(0, dash < 0 ? max : dash);
}
