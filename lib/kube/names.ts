// The syntax that Kubernetes asks of names and labels.

const DNS_PART = /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/;
const LABEL_NAME = /^[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?$/;

/** An RFC 1123 label, such as `web-1`. */
export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && DNS_PART.test(text);
}

/** An RFC 1123 subdomain, such as `web-1.example`. Kubernetes limits the whole, and not each part. */
export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split(".").every((part) => DNS_PART.test(part));
}

/** A name with an optional prefix, such as `example.com/tier`. */
export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  return LABEL_NAME.test(key.slice(slash + 1)) && (slash === -1 || isDnsSubdomain(key.slice(0, slash)));
}

export function isLabelValue(value: string): boolean {
  return value === "" || LABEL_NAME.test(value);
}
