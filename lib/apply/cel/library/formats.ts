// The named formats, such as `format.dns1123Label()`.

import { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from "../../../kube/names.ts";
import { Fault, Opaque, Optional, Unknown } from "../runtime/values.ts";
import { isA, isText, type Overload, overload } from "./overload.ts";
import { parseUrl } from "./urls.ts";

type Test = (text: string) => boolean;

class Format extends Opaque {
  readonly accepts: Test;

  constructor(name: string, accepts: Test) {
    super("kubernetes.NamedFormat", name);
    this.accepts = accepts;
  }
}

const UUID = /^[\da-f]{8}-?(?:[\da-f]{4}-?){3}[\da-f]{12}$/i;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=|[A-Za-z\d+/]{4})$/;
const TIME = /^t(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[-+]\d\d:\d\d)$/i;

const isDns1035Label: Test = (text) => isDnsLabel(text) && /^[a-z]/.test(text);

/** A prefix may end in a dash, since more follows it. */
const prefixOf = (accepts: Test) => (text: string) => accepts(text.replace(/.-$/, "a"));

function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(`${text}T00:00:00Z`).toJSON()?.startsWith(text) === true;
}

const NAMED = Object.entries<Test>({
  dns1123Label: isDnsLabel,
  dns1123Subdomain: isDnsSubdomain,
  dns1035Label: isDns1035Label,
  dns1123LabelPrefix: prefixOf(isDnsLabel),
  dns1123SubdomainPrefix: prefixOf(isDnsSubdomain),
  dns1035LabelPrefix: prefixOf(isDns1035Label),
  qualifiedName: isLabelKey,
  labelValue: isLabelValue,
  uri: (text) => !(parseUrl(text) instanceof Fault),
  uuid: (text) => UUID.test(text),
  byte: (text) => BASE64.test(text),
  date: isDate,
  datetime: (text) => isDate(text.slice(0, 10)) && TIME.test(text.slice(10)),
}).map(([name, accepts]) => new Format(name, accepts));

const COMPLAINTS = new Unknown("the API server's words for an invalid format");

export const FORMATS: readonly Overload[] = [
  ...NAMED.map((format) => overload(`format.${format.identity}`, [], () => format)),
  overload(
    "format.named",
    [isText],
    ([name]) => new Optional(NAMED.find(({ identity }) => identity === name)),
  ),
  overload(
    ".validate",
    [isA(Format), isText],
    ([{ accepts }, text]) => new Optional(accepts(text) ? undefined : COMPLAINTS),
  ),
];
