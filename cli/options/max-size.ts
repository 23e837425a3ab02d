import { InvalidArgumentError, Option } from "commander";

/** GitHub takes 65,536 characters in a comment. The rest is for the marker and the link that a CI job adds. */
const DEFAULT_MAX_SIZE = 64_000;

const UNITS: Record<string, number> = {
  "": 1,
  k: 1e3,
  m: 1e6,
  g: 1e9,
  ki: 2 ** 10,
  mi: 2 ** 20,
  gi: 2 ** 30,
};
const SIZE = /^(\d+(?:\.\d+)?|\d{1,3}(?:[,_]\d{3})+) ?([kmg]i?)?(?:b|bytes?)?$/;

export const maxSizeOption = () =>
  new Option(
    "--max-size <size>",
    "the most that Markdown may take, such as 20000, 20KB or 1MiB, or unlimited",
  )
    .argParser(parseSize)
    .default(DEFAULT_MAX_SIZE, "64KB, which fits a GitHub comment");

/** In bytes. `0` means no limit, as `unlimited` does. */
export function parseSize(text: string): number {
  const size = text.trim().toLowerCase();
  if (size === "unlimited" || size === "none") return Number.POSITIVE_INFINITY;
  const [, digits, unit = ""] = SIZE.exec(size) ?? [];
  const bytes = Number(digits?.replace(/[,_]/g, "")) * (UNITS[unit] ?? 1);
  if (bytes === 0) return Number.POSITIVE_INFINITY;
  if (bytes >= 1 && (unit || Number.isInteger(bytes))) return Math.floor(bytes);
  throw new InvalidArgumentError("Give a number of bytes, a size such as 20KB or 1MiB, or unlimited.");
}
