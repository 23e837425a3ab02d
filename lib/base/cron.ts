// The five cron fields, as both Kubernetes and Argo CD read them. They have no `L`, `W` or `#`, and no 7 for Sunday.

type Field = { readonly least: number; readonly most: number; readonly names?: readonly string[] };

const FIELDS: readonly Field[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { least: 0, most: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];

/** Undefined if the field is invalid. */
function plainField(text: string, { least, most, names = [] }: Field): string | undefined {
  const numberOf = (word: string) => (names.includes(word) ? least + names.indexOf(word) : Number(word));
  const parts = text
    .toLowerCase()
    .split(",")
    .filter(Boolean)
    .map((part) => {
      const [, star, first = "", last, every] =
        /^(?:([*?])|(\d+|[a-z]{3})(?:-(\d+|[a-z]{3}))?)(?:\/(\d+))?$/.exec(part) ?? [];
      if (!star && !first) return undefined;
      const from = star ? least : numberOf(first);
      const to = last ? numberOf(last) : star || every ? most : from;
      const step = Number(every ?? 1);
      if (!(least <= from && from <= to && to <= most && step > 0)) return undefined;
      if (star && step === 1) return "*";
      return step > to - from ? `${from}` : `${from}-${to}/${step}`;
    });
  if (parts.includes(undefined)) return undefined;
  // Days of the month and of the week are alternatives, unless one of the two fields has a plain star.
  return parts.includes("*") ? "*" : parts.join(",");
}

/** The fields as plain numbers, ranges and steps, on which all cron libraries agree. Undefined if the text is invalid. */
export function plainCronFields(text: string): string[] | undefined {
  const written = text.trim().split(/\s+/);
  if (written.length !== FIELDS.length) return undefined;
  const fields = FIELDS.flatMap((field, index) => plainField(written[index] ?? "", field) ?? []);
  return fields.length === FIELDS.length ? fields : undefined;
}
