import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

// Node reads certificates but cannot make them, so this writes the few DER values that one needs.

type Bytes = Buffer | string | number[];

function der(tag: number, ...parts: Bytes[]) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts: Bytes[]) => der(0x30, ...parts);
const oid = (hex: string) => der(0x06, Buffer.from(hex, "hex"));
const COMMON_NAME = oid("550403");
const ALTERNATIVE_NAMES = oid("551d11");
const ECDSA_WITH_SHA256 = oid("2a8648ce3d040302");

/** A certificate that is its own authority, for the user `name`, or a server at `host` or else 127.0.0.1. */
export function selfSigned(name: string, { host }: { host?: string } = {}) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const subject = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, name))));
  const address = host ? der(0x82, host) : der(0x87, [127, 0, 0, 1]);
  const content = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    sequence(ECDSA_WITH_SHA256),
    subject,
    sequence(der(0x17, "200101000000Z"), der(0x18, "99991231235959Z")),
    subject,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(sequence(ALTERNATIVE_NAMES, der(0x04, sequence(address))))),
  );
  const signature = der(0x03, [0], sign("sha256", content, privateKey));
  return {
    certificate: new X509Certificate(sequence(content, sequence(ECDSA_WITH_SHA256), signature)).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
