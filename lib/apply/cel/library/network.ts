import { Fault, Opaque, type Result } from "../runtime/values.ts";
import { isA, isText, type Overload, overload } from "./overload.ts";

class Address extends Opaque {
  readonly width: 32 | 128;
  readonly bits: bigint;

  constructor(width: 32 | 128, bits: bigint) {
    super("net.IP", canonicalText(width, bits));
    this.width = width;
    this.bits = bits;
  }
}

class Range extends Opaque {
  readonly address: Address;
  readonly length: number;

  constructor(address: Address, length: number) {
    super("net.CIDR", `${address.identity}/${length}`);
    this.address = address;
    this.length = length;
  }
}

const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;

const isAddress = isA(Address);
const isRange = isA(Range);

/** A URL's host is written in the canonical form. */
const canonicalV6 = (text: string) => new URL(`http://[${text}]`).hostname.slice(1, -1);

function canonicalText(width: number, bits: bigint): string {
  const hex = bits.toString(16).padStart(width / 4, "0");
  return width === 32 ? Buffer.from(hex, "hex").join(".") : canonicalV6(hex.replace(/.{4}(?!$)/g, "$&:"));
}

/** Kubernetes allows neither a zone nor an IPv4 address that is mapped into IPv6. */
function parseAddress(text: string): Address | Fault {
  const invalid = new Fault("a text is no IP address");
  if (IPV4.test(text))
    return new Address(
      32,
      text.split(".").reduce((bits, part) => (bits << 8n) | BigInt(part), 0n),
    );
  if (!/^[\da-f:.]+$/i.test(text) || !URL.canParse(`http://[${text}]`)) return invalid;
  const [head = [], tail = []] = canonicalV6(text)
    .split("::")
    .map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  const bits = groups.reduce((all, group) => (all << 16n) | BigInt(`0x${group}`), 0n);
  return bits >> 32n === 0xffffn ? invalid : new Address(128, bits);
}

function parseRange(text: string): Range | Fault {
  const [, written = "", length] = /^([^/]*)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseAddress(written);
  return address instanceof Fault || Number(length) > address.width
    ? new Fault("a text is no CIDR")
    : new Range(address, Number(length));
}

function masked({ width, bits }: Address, length: number): bigint {
  const rest = BigInt(width - length);
  return (bits >> rest) << rest;
}

function containsAddress({ address, length }: Range, other: Address | Fault): Result {
  if (other instanceof Fault) return other;
  return address.width === other.width && masked(address, length) === masked(other, length);
}

function containsRange(range: Range, other: Range | Fault): Result {
  return other instanceof Fault
    ? other
    : range.length <= other.length && containsAddress(range, other.address);
}

function isWithin(address: Address, ...ranges: string[]): boolean {
  return ranges.map(parseRange).some((range) => range instanceof Range && containsAddress(range, address));
}

const UNSPECIFIED = ["0.0.0.0/32", "::/128"];
const LOOPBACK = ["127.0.0.0/8", "::1/128"];
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"];
const NOT_GLOBAL = [
  ...UNSPECIFIED,
  ...LOOPBACK,
  ...LINK_LOCAL,
  "255.255.255.255/32",
  "224.0.0.0/4",
  "ff00::/8",
];

export const NETWORK: readonly Overload[] = [
  overload("ip", [isText], ([text]) => parseAddress(text)),
  overload("isIP", [isText], ([text]) => parseAddress(text) instanceof Address),
  overload("ip.isCanonical", [isText], ([text]) => {
    const address = parseAddress(text);
    return address instanceof Fault ? address : address.identity === text;
  }),
  overload(".family", [isAddress], ([{ width }]) => (width === 32 ? 4n : 6n)),
  overload(".isUnspecified", [isAddress], ([address]) => isWithin(address, ...UNSPECIFIED)),
  overload(".isLoopback", [isAddress], ([address]) => isWithin(address, ...LOOPBACK)),
  overload(".isLinkLocalUnicast", [isAddress], ([address]) => isWithin(address, ...LINK_LOCAL)),
  overload(".isLinkLocalMulticast", [isAddress], ([address]) =>
    address.width === 32 ? isWithin(address, "224.0.0.0/24") : ((address.bits >> 112n) & 0xff0fn) === 0xff02n,
  ),
  overload(".isGlobalUnicast", [isAddress], ([address]) => !isWithin(address, ...NOT_GLOBAL)),
  overload("string", [isAddress], ([{ identity }]) => identity),

  overload("cidr", [isText], ([text]) => parseRange(text)),
  overload("isCIDR", [isText], ([text]) => parseRange(text) instanceof Range),
  overload(".containsIP", [isRange, isAddress], ([range, address]) => containsAddress(range, address)),
  overload(".containsIP", [isRange, isText], ([range, text]) => containsAddress(range, parseAddress(text))),
  overload(".containsCIDR", [isRange, isRange], ([range, other]) => containsRange(range, other)),
  overload(".containsCIDR", [isRange, isText], ([range, text]) => containsRange(range, parseRange(text))),
  overload(".ip", [isRange], ([{ address }]) => address),
  overload(".prefixLength", [isRange], ([{ length }]) => BigInt(length)),
  overload(
    ".masked",
    [isRange],
    ([{ address, length }]) => new Range(new Address(address.width, masked(address, length)), length),
  ),
  overload("string", [isRange], ([{ identity }]) => identity),
];
