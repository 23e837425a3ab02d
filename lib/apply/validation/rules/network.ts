import type { JsonObject } from "../../../base/json.ts";
import type { Field, Syntax } from "./field.ts";
import { checkSelector } from "./labels.ts";
import {
  CIDR,
  checkPortReference,
  checkProtocol,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  IP_ADDRESS,
  MAX_PORT,
  PORT_NAME,
} from "./values.ts";

const HOST: Syntax = {
  accepts: (host) => DNS_SUBDOMAIN.accepts(host.replace(/^\*\./, "")),
  cause: `must be a lower-case DNS name without a scheme or port, which may start with "*."`,
};

const NO_ADDRESS: Syntax = {
  accepts: (host) => !IP_ADDRESS.accepts(host),
  cause: "must be a DNS name, not an IP address",
};
const ABSOLUTE_PATH: Syntax = { accepts: (path) => path.startsWith("/"), cause: `must start with "/"` };
const PLAIN_PATH: Syntax = {
  accepts: (path) => !/\/\/|\/\.\.?(?:\/|$)|%2f/i.test(path),
  cause: `must not hold "//", "%2f", or "." or ".." as a step`,
};

/** `before` is what the write changes, if it changes something. */
export function checkIngress(ingress: Field, before: JsonObject | undefined): void {
  const spec = ingress.at("spec");
  if (spec.at("rules").isAbsent && spec.at("defaultBackend").isAbsent)
    spec.report("needs rules or defaultBackend", "missing");
  spec.at("defaultBackend").check(checkBackend);
  spec.at("rules").each((rule) => {
    rule.at("host").matches(HOST).matches(NO_ADDRESS);
    rule.at("http").check((http) => http.at("paths").required().each(checkPath));
  });
  spec.at("tls").each((tls) => {
    tls.at("hosts").each((host) => host.matches(HOST));
    tls.at("secretName").matches(DNS_SUBDOMAIN);
  });

  const name = spec.at("ingressClassName").matches(DNS_SUBDOMAIN);
  const annotated = ingress.at("metadata", "annotations", "kubernetes.io/ingress.class");
  // The server compares the two only in a new Ingress.
  if (!before && name.text && annotated.text && name.text !== annotated.text)
    annotated.report("must equal spec.ingressClassName");
}

function checkPath(entry: Field): void {
  const type = entry.at("pathType").required().oneOf("Prefix", "Exact", "ImplementationSpecific").text;
  const path = entry.at("path").matches(ABSOLUTE_PATH);
  if (type === "Prefix" || type === "Exact") path.required().matches(PLAIN_PATH);
  entry.at("backend").required().check(checkBackend);
}

function checkBackend(backend: Field): void {
  backend.exactlyOneOf("service", "resource");
  backend.at("service").check((service) => {
    service.at("name").required().matches(DNS_LABEL);
    const port = service.at("port").required();
    port.at("name").matches(PORT_NAME);
    // The number 0 counts as absent.
    if (port.at("number").number === 0) return void port.at("name").required();
    port.exactlyOneOf("name", "number");
    port.at("number").between(1, MAX_PORT);
  });
}

export function checkNetworkPolicy(policy: Field): void {
  const spec = policy.at("spec");
  checkSelector(spec.at("podSelector"));
  spec.at("policyTypes").each((type) => type.oneOf("Ingress", "Egress"));
  for (const [direction, peers] of Object.entries({ ingress: "from", egress: "to" })) {
    spec.at(direction).each((rule) => {
      rule.at(peers).each(checkPeer);
      rule.at("ports").each((port) => {
        checkProtocol(port.at("protocol"));
        checkPortReference(port.at("port"));
      });
    });
  }
}

function checkPeer(peer: Field): void {
  const selectors = ["podSelector", "namespaceSelector"];
  if ([...selectors, "ipBlock"].every((name) => peer.at(name).isAbsent))
    peer.report("needs podSelector, namespaceSelector or ipBlock");
  for (const name of selectors) {
    checkSelector(peer.at(name));
    peer.atMostOneOf("ipBlock", name);
  }
  peer.at("ipBlock").check((block) => block.at("cidr").required().matches(CIDR));
}
