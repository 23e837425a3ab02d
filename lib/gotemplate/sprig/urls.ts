import { invalidInput } from "../../base/failure.ts";
import { own } from "../../base/json.ts";
import { spendSteps, type TemplateContext } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";
import { fromBytes, percentEncode, toBytes } from "../runtime/utf8.ts";
import { type Dict, newDict, wrongType } from "../runtime/values.ts";

// Go's URLs follow RFC 3986, and change nothing. WHATWG's `URL` would normalize them.

const UNSAFE_IN_USER = /[^\w.~$&+,;=-]/g;
const UNSAFE_IN_HOST = /[^\w.~!$&'()*+,;=:[\]<>"-]/g;
const UNSAFE_IN_PATH = /[^\w.~$&+,/:;=@-]/g;
const UNSAFE_IN_FRAGMENT = /[^\w.~$&+,/:;=?@!()*-]/g;

function malformed(part: string): Error {
  return invalidInput(`unable to parse url: invalid ${part}`);
}

function percentDecode(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) throw malformed("escape");
  const bytes = toBytes(text)
    .toString("latin1")
    .replace(/%../g, (sequence) => String.fromCharCode(Number.parseInt(sequence.slice(1), 16)));
  return fromBytes(Buffer.from(bytes, "latin1"));
}

/** The text before and after the first `separator`. */
function cut(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

function canonicalUser(userinfo: string): string {
  if (/[^\w.:~!$&'()*+,;=%@-]/.test(userinfo)) throw malformed("userinfo");
  return cut(userinfo, ":")
    .filter((part) => part !== undefined)
    .map((part) => percentEncode(percentDecode(part), UNSAFE_IN_USER))
    .join(":");
}

function parseHost(written: string): { host: string; hostname: string } {
  const isBracketed = written.includes("[");
  const shape = isBracketed ? /^\[[\da-f]*:[\da-f:.]+(?:%25[^\]]+)?\](?::\d*)?$/i : /^[^:]*$|:\d*$/;
  const hasBadCharacter = /[^\w.~!$&'()*+,;=:[\]<>"%\x80-\uffff-]|%(?!25)[0-7]/.test(written);
  if (!shape.test(written) || hasBadCharacter) throw malformed("host or port");
  const host = percentDecode(written);
  const name = host.replace(/:\d*$/, "");
  return { host, hostname: isBracketed ? name.slice(1, -1) : name };
}

function parseUrl(text: string, context: TemplateContext): Dict {
  spendSteps(context, 20 + text.length);
  const [address, fragment = ""] = cut(text, "#");
  if (/[^ -~\x80-\uffff]/.test(address)) throw malformed("control character");
  const scheme = /^[a-z][a-z\d+.-]*(?=:)/i.exec(address)?.[0].toLowerCase() ?? "";
  const [rest, query = ""] = cut(address.slice(scheme ? scheme.length + 1 : 0), "?");
  if (!scheme && /^[^/]*:/.test(rest)) throw malformed("colon in the first path segment");

  const opaque = scheme && !rest.startsWith("/") ? rest : "";
  const hasAuthority = rest.startsWith("//") && (scheme !== "" || !rest.startsWith("///"));
  const [authority] = hasAuthority ? cut(rest.slice(2), "/") : [""];
  const at = authority.lastIndexOf("@");
  // Database URLs may list several hosts with their ports; those of the web may not.
  if (/^https?$/.test(scheme) && /^[^[:]*:[^:]*:/.test(authority.slice(at + 1))) throw malformed("port");
  return Object.assign(newDict(), parseHost(authority.slice(at + 1)), {
    scheme,
    userinfo: canonicalUser(authority.slice(0, Math.max(at, 0))),
    path: opaque ? "" : percentDecode(hasAuthority ? rest.slice(2 + authority.length) : rest),
    opaque,
    query,
    fragment: percentDecode(fragment),
  });
}

function joinUrl(parts: Dict, context: TemplateContext): string {
  const part = (key: string) => {
    const value = own(parts, key);
    if (value !== undefined && typeof value !== "string") throw wrongType(`string for ${key}`, value);
    spendSteps(context, 1 + (value?.length ?? 0));
    return value ?? "";
  };
  const scheme = part("scheme") && `${part("scheme")}:`;
  const user = part("userinfo") && `${canonicalUser(part("userinfo"))}@`;
  const host = percentEncode(part("host"), UNSAFE_IN_HOST);
  const path = part("path") === "*" ? "*" : percentEncode(part("path"), UNSAFE_IN_PATH);
  const authority = user || host || (scheme && path) ? `//${user}${host}` : "";
  // A relative path must not pass for a host's end, nor for a scheme.
  const lead = host && /^[^/]/.test(path) ? "/" : !authority && /^[^/]*:/.test(path) ? "./" : "";
  const query = part("query") && `?${part("query")}`;
  const fragment = part("fragment") && `#${percentEncode(part("fragment"), UNSAFE_IN_FRAGMENT)}`;
  return scheme + (part("opaque") || authority + lead + path) + query + fragment;
}

export const urlFunctions: Functions = {
  urlParse: fixed(["string"], parseUrl),
  urlJoin: fixed(["dict"], joinUrl),
};
