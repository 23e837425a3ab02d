// Address ranges as intervals, so that a list of them can be held against another.

import { CIDR } from "../../../apply/validation/rules/values.ts";

type Interval = { readonly first: bigint; readonly last: bigint };

/** IPv6 addresses are numbered after all the IPv4 addresses. */
const IPV6_START = 1n << 32n;

/** Whether `ranges` together admit every address of `range`. A text that is no range is covered only by the same text. */
export function isCoveredBy(ranges: readonly string[], range: string): boolean {
  const wanted = toInterval(range);
  if (!wanted) return ranges.includes(range);
  const intervals = ranges
    .flatMap((each) => toInterval(each) ?? [])
    .sort((a, b) => Number(a.first - b.first));
  let uncovered = wanted.first;
  for (const { first, last } of intervals) if (first <= uncovered && last >= uncovered) uncovered = last + 1n;
  return uncovered > wanted.last;
}

function toInterval(range: string): Interval | undefined {
  if (!CIDR.accepts(range)) return undefined;
  const [address = "", prefix = ""] = range.trim().split("/");
  const isIPv6 = address.includes(":");
  const size = 1n << BigInt((isIPv6 ? 128 : 32) - Number(prefix));
  const value = isIPv6 ? numberOf(groupsOf(address), 16n) : numberOf(address.split(".").map(Number), 8n);
  const first = value - (value % size) + (isIPv6 ? IPV6_START : 0n);
  return { first, last: first + size - 1n };
}

function numberOf(parts: readonly number[], bits: bigint): bigint {
  return parts.reduce((sum, part) => (sum << bits) + BigInt(part), 0n);
}

/** The eight groups of an IPv6 address. `URL` writes an embedded IPv4 address as two of them. */
function groupsOf(address: string): number[] {
  const [head = [], tail = []] = new URL(`http://[${address}]`).hostname
    .slice(1, -1)
    .split("::")
    .map((half) => half.split(":").flatMap((group) => (group ? Number.parseInt(group, 16) : [])));
  return [...head, ...Array<number>(8 - head.length - tail.length).fill(0), ...tail];
}
