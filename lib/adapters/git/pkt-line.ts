import { corrupt, Refusal, tooMany } from "./errors.ts";

const MAX_LINES = 1_000_000;

export const FLUSH = Symbol("flush");
export const DELIMITER = Symbol("delimiter");

type Packet = Buffer | typeof FLUSH | typeof DELIMITER;

export function encodePackets(lines: readonly (string | typeof FLUSH | typeof DELIMITER)[]): Buffer {
  const encode = (line: (typeof lines)[number]) => {
    if (typeof line !== "string") return line === FLUSH ? "0000" : "0001";
    return `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, "0")}${line}\n`;
  };
  return Buffer.from(lines.map(encode).join(""));
}

/** A server without side-band support sends the pack unframed. It is yielded as one last packet on band 1. */
function* readPackets(reply: Buffer): Generator<Packet> {
  for (let offset = 0; offset < reply.length; ) {
    const header = reply.toString("latin1", offset, offset + 4);
    if (header === "PACK") return yield Buffer.concat([Buffer.of(1), reply.subarray(offset)]);
    const length = /^[\da-f]{4}$/i.test(header) ? Number.parseInt(header, 16) : 3;
    if (length === 3 || offset + length > reply.length)
      throw corrupt("a packet is cut short or has no length");
    const data = reply.subarray(offset + 4, offset + length);
    if (data.toString("latin1", 0, 4) === "ERR ") throw new Refusal(data.toString("utf8", 4));
    yield length >= 4 ? data : length === 1 ? DELIMITER : FLUSH;
    offset += Math.max(length, 4);
  }
}

/** The text lines of a reply. Throws without the closing flush, since a truncated list would look like deleted refs. */
export function readLines(reply: Buffer): string[] {
  const lines: string[] = [];
  let last: Packet | undefined;
  for (last of readPackets(reply)) {
    if (typeof last === "symbol") continue;
    if (lines.length === MAX_LINES) throw tooMany("the refs that the server lists", MAX_LINES);
    lines.push(last.toString().replace(/\n$/, ""));
  }
  if (last !== FLUSH) throw corrupt("it ends early");
  return lines;
}

/** The pack in a fetch reply. Text lines, such as `shallow` and `NAK`, never begin with a band's number. */
export function readPack(reply: Buffer): Buffer {
  // Copy into one buffer: a list of tiny packets would take many times the reply's size in memory.
  const pack = Buffer.alloc(reply.length);
  let length = 0;
  for (const packet of readPackets(reply)) {
    if (typeof packet === "symbol") continue;
    if (packet[0] === 1) length += packet.copy(pack, length, 1);
    if (packet[0] === 3) throw new Refusal(packet.toString("utf8", 1));
  }
  if (length === 0) throw new Refusal("it sent no objects");
  return pack.subarray(0, length);
}
