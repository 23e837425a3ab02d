// URLs as Go reads them. JavaScript's own parser would mend them, lower the host's case and drop a default port.

import { groupBy } from "../../../base/json.ts";
import { Fault, Mapping, Opaque } from "../runtime/values.ts";
import { isA, isText, type Overload, overload } from "./overload.ts";

const PARTS = /^(?:([A-Za-z][A-Za-z\d+.-]*):(?:\/\/([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?/;
const USER = /^[\w.:~!$&'()*+,;=%@-]*$/;
const HOST = /^(\[[^\]]*\]|[\w.:~!$&'()*+,;=<>"\u0080-\uffff-]*?)(?::(\d*))?$/;
const BAD_ESCAPE = /%(?![\dA-Fa-f]{2})/;
const PLAIN_PATH = /^[\w.~!$&'()*+,;=:@[\]%/-]*$/;

type Parts = Readonly<Record<"scheme" | "host" | "hostname" | "port" | "path" | "query", string>>;

class Url extends Opaque {
  readonly parts: Parts;

  constructor(text: string, parts: Parts) {
    super("kubernetes.URL", text);
    this.parts = parts;
  }
}

/** An absolute URL, or an absolute path. */
export function parseUrl(text: string): Url | Fault {
  const [, scheme = "", authority, rest = "", query = ""] = PARTS.exec(text) ?? [];
  const at = authority?.lastIndexOf("@") ?? -1;
  const user = authority?.slice(0, Math.max(at, 0)) ?? "";
  const host = authority?.slice(at + 1) ?? "";
  const [, hostname, port] = HOST.exec(host) ?? [];
  // In `mailto:someone`, what follows the scheme is no path.
  const path = rest.startsWith("/") ? rest : "";
  const isInvalid =
    (!scheme && !path && text !== "*") ||
    /\p{Cc}/u.test(text) ||
    // The check that comes first knows no fragments, and so takes a `#` after the host for a part of it.
    (authority !== undefined && text[scheme.length + 3 + authority.length] === "#") ||
    hostname === undefined ||
    (port === undefined && !hostname.startsWith("[") && hostname.includes(":")) ||
    !USER.test(user) ||
    BAD_ESCAPE.test(user + path);
  if (isInvalid) return new Fault("a text is no URL");
  return new Url(text, {
    scheme: scheme.toLowerCase(),
    host,
    hostname: hostname.replace(/^\[|\]$/g, ""),
    port: port ?? "",
    path: PLAIN_PATH.test(path) ? path : path.replace(/%..|./gsu, escapeAnew),
    query,
  });
}

/** `written` is one character of a path, or one escape. */
function escapeAnew(written: string): string {
  const bytes = written.startsWith("%") ? Buffer.from(written.slice(1), "hex") : Buffer.from(written);
  const plain = bytes.toString();
  return /^[\w.~$&+,/:;=@-]$/.test(plain) ? plain : bytes.toString("hex").toUpperCase().replace(/../g, "%$&");
}

function queryOf({ parts }: Url): Mapping {
  const pairs = parts.query.split("&").filter((pair) => !pair.includes(";") && !BAD_ESCAPE.test(pair));
  const byKey = groupBy(new URLSearchParams(`&${pairs.join("&")}`), ([key]) => key);
  return new Mapping([...byKey].map(([key, entries]) => [key, entries.map(([, value]) => value)]));
}

const GETTERS = {
  ".getScheme": "scheme",
  ".getHost": "host",
  ".getHostname": "hostname",
  ".getPort": "port",
  ".getEscapedPath": "path",
} as const;

export const URLS: readonly Overload[] = [
  overload("url", [isText], ([text]) => parseUrl(text)),
  overload("isURL", [isText], ([text]) => parseUrl(text) instanceof Url),
  ...Object.entries(GETTERS).map(([name, part]) =>
    overload(name, [isA(Url)], ([{ identity, parts }], { reshaped }) => {
      reshaped?.(identity, parts[part]);
      return parts[part];
    }),
  ),
  overload(".getQuery", [isA(Url)], ([url], { reshaped }) => {
    const query = queryOf(url);
    reshaped?.(url.identity, [...query.entries.values()].flat());
    return query;
  }),
];
