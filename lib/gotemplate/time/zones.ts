import { spendSteps, type TemplateContext } from "../runtime/context.ts";

/** `offset` is in seconds east of UTC. A zone that was parsed from a bare offset has no abbreviation. */
export type Zone = { readonly name: string; readonly abbreviation: string; readonly offset: number };

export const UTC: Zone = { name: "UTC", abbreviation: "UTC", offset: 0 };

/** ICU knows a zone's abbreviation only in the locales where it is in common use. */
const LOCALES = ["en-US", "en-GB", "en-AU", "en-IN", "en-ZA", "en-CA", "en-HK", "ja-JP", "id-ID"];
/** ICU also takes Java's three-letter names, such as PST, which are not in the IANA database. */
const IANA_NAME = /^(?:[A-Z][\w+/-]{3,40}|[CEMW]ET|[EHM]ST|GMT|UCT|PRC|RO[CK]|GB|NZ)$/;
const MAX_DATE_MILLISECONDS = 8.64e15;
const MAX_CACHED_FORMATS = 200;
const NEW_FORMAT_STEPS = 1000;
const LOOKUP_STEPS = 50;

const formats = new Map<string, Intl.DateTimeFormat | undefined>();

function newFormat(timeZone: string, locale: string, timeZoneName: "short" | "longOffset") {
  try {
    return new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The zone of that name as it was at an instant. An unknown name gives UTC, as in Sprig. */
export function zoneAt(name: string, milliseconds: number, context: TemplateContext): Zone {
  if (!IANA_NAME.test(name) || name === "Local") return UTC;
  const instant = Math.min(Math.max(milliseconds, -MAX_DATE_MILLISECONDS), MAX_DATE_MILLISECONDS);
  function describe(locale: string, style: "short" | "longOffset"): string {
    const key = `${name} ${locale} ${style}`;
    spendSteps(context, formats.has(key) ? LOOKUP_STEPS : NEW_FORMAT_STEPS);
    if (formats.size > MAX_CACHED_FORMATS) formats.clear();
    if (!formats.has(key)) formats.set(key, newFormat(name, locale, style));
    const parts = formats.get(key)?.formatToParts(instant);
    return parts?.find((part) => part.type === "timeZoneName")?.value ?? "";
  }

  const written = describe("en-US", "longOffset");
  if (written === "") return UTC;
  const [hours = "00", minutes = "00", seconds = "00"] = written.match(/\d+/g) ?? [];
  const sign = written.includes("-") ? "-" : "+";
  return {
    name,
    offset: Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)),
    // Lazy, since each locale is slow to load.
    get abbreviation() {
      const locale = LOCALES.find((candidate) => /^[A-Z]+$/.test(describe(candidate, "short")));
      return locale ? describe(locale, "short") : sign + hours + (minutes === "00" ? "" : minutes);
    },
  };
}
