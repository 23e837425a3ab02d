// The syntax of values that many kinds share.

import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "../../../kube/names.ts";
import { quantityAmount } from "../../../kube/quantity.ts";
import type { Field, Syntax } from "./field.ts";

const ENDS = "with a letter or digit at each end";

export const DNS_LABEL: Syntax = {
  accepts: isDnsLabel,
  cause: `must be at most 63 lower-case letters, digits and "-", ${ENDS}`,
};

export const DNS_SUBDOMAIN: Syntax = {
  accepts: isDnsSubdomain,
  cause: `must be at most 253 lower-case letters, digits, "-" and ".", ${ENDS} and around each "."`,
};

export const LABEL_KEY: Syntax = {
  accepts: isLabelKey,
  cause: `must be at most 63 letters, digits, "-", "_" and ".", ${ENDS}, after an optional lower-case DNS name and "/"`,
};

export const LABEL_VALUE: Syntax = {
  accepts: isLabelValue,
  cause: `must be at most 63 letters, digits, "-", "_" and ".", ${ENDS}`,
};

export const PORT_NAME: Syntax = {
  accepts: (text) => text.length <= 15 && isDnsLabel(text) && /[a-z]/.test(text) && !text.includes("--"),
  cause: `must be a port's name: at most 15 lower-case letters, digits and single "-", with at least one letter`,
};

/** A key of a ConfigMap or a Secret, which may become a file's name. */
export const DATA_KEY: Syntax = {
  accepts: (text) => /^[\w.-]{1,253}$/.test(text) && text !== "." && !text.startsWith(".."),
  cause: `must be at most 253 letters, digits, "-", "_" and ".", and must not be "." or start with ".."`,
};

export const RELATIVE_PATH: Syntax = {
  accepts: (text) => !text.startsWith("/") && !text.split("/").includes(".."),
  cause: `must be a relative path without ".."`,
};

export const IP_ADDRESS: Syntax = {
  accepts: (text) => isIPv4(text) || isIPv6(text),
  cause: "must be an IP address",
};

export const CIDR: Syntax = {
  accepts(text) {
    const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text.trim()) ?? [];
    return IP_ADDRESS.accepts(address) && Number(bits) <= (isIPv4(address) ? 32 : 128);
  },
  cause: "must be an address range, such as 10.0.0.0/8",
};

/** Unlike Node, Kubernetes accepts leading zeros. */
function isIPv4(text: string): boolean {
  return /^\d+(?:\.\d+){3}$/.test(text) && text.split(".").every((part) => Number(part) <= 255);
}

function isIPv6(text: string): boolean {
  return /^[\da-f.]*:[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);
}

export const MAX_PORT = 65535;

export function checkProtocol(protocol: Field): void {
  protocol.oneOf("TCP", "UDP", "SCTP");
}

/** A port's number or name. A number in quotes counts as a name. */
export function checkPortReference(port: Field): void {
  if (/^\d+$/.test(port.text ?? ""))
    port.report("is a number in quotes, which counts as a port's name: remove the quotes");
  else port.between(1, MAX_PORT).matches(PORT_NAME);
}

export function checkKeys(map: Field, { accepts, cause }: Syntax): void {
  for (const key of map.keys)
    if (!accepts(key) && !map.at(key).isUnknown) map.at(key).report(`has a key that ${cause}`);
}

/** A count, or a percentage such as `25%`. Returns its number, if it has one. */
export function checkCountOrPercent(field: Field, { mayExceedAll = false } = {}): number | undefined {
  const { text } = field.atLeast(0);
  if (text === undefined) return field.number;
  if (!/^\d+%$/.test(text))
    return void field.report(`must be a number without quotes, or a percentage such as "25%"`);
  const percent = Number.parseInt(text, 10);
  if (percent > 100 && !mayExceedAll) field.report("must not be above 100%");
  return percent;
}

/** A quantity in thousandths. */
export function amountOf({ value }: Field): bigint | undefined {
  return value === undefined ? undefined : quantityAmount(value);
}
