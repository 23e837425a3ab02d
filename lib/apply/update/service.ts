import { at, equal, isObject, type Json, type JsonObject, listAt, without } from "../../base/json.ts";
import { edit, editEach, fill } from "../../kube/schema/fill.ts";
import { isUnknown } from "../difference/unknown.ts";

// What the API server does to a Service on an update, besides defaulting it.

const typeOf = (spec: Json | undefined) => at(spec, "type") ?? "ClusterIP";
export const hasAddress = (spec: Json | undefined) => typeOf(spec) !== "ExternalName";
export const isBalanced = (spec: Json | undefined) =>
  typeOf(spec) === "LoadBalancer" || isUnknown(typeOf(spec));
const hasNodePorts = (spec: Json | undefined) => typeOf(spec) === "NodePort" || isBalanced(spec);

export function hasHealthCheck(spec: Json | undefined): boolean {
  return isBalanced(spec) && at(spec, "externalTrafficPolicy") === "Local";
}

const isExposed = (spec: Json | undefined) =>
  hasNodePorts(spec) || (typeOf(spec) === "ClusterIP" && at(spec, "externalIPs") !== undefined);

/** The fields that only some Services may have. */
const FIELDS_OF_TYPES: readonly (readonly [(spec: Json | undefined) => boolean, readonly string[]])[] = [
  [hasAddress, ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"]],
  [hasHealthCheck, ["healthCheckNodePort"]],
  [isBalanced, ["allocateLoadBalancerNodePorts", "loadBalancerClass"]],
  [isExposed, ["externalTrafficPolicy"]],
];

/** The new Service without the fields that only the old type could have, unless the update changes them. */
export function withoutFieldsOfOldType({ spec: before }: JsonObject, next: JsonObject): JsonObject {
  return edit(next, "spec", (spec) => {
    const stale = FIELDS_OF_TYPES.filter(([allows]) => allows(before) && !allows(spec))
      .flatMap(([, names]) => names)
      .filter((name) => equal(at(before, name), spec[name]));
    const held = listAt(before, "ports").map((port) => at(port, "nodePort"));
    const isHeld = (port: Json) => !at(port, "nodePort") || held.includes(at(port, "nodePort"));
    const losesNodePorts = hasNodePorts(before) && !hasNodePorts(spec) && listAt(spec, "ports").every(isHeld);
    const rest = without(spec, stale);
    return losesNodePorts ? editEach(rest, "ports", (port) => without(port, ["nodePort"])) : rest;
  });
}

/** The new Service, with the old Service's addresses and ports wherever the new Service sets none. */
export function withKeptAllocations(old: JsonObject, next: JsonObject): JsonObject {
  const before = old.spec;
  if (!isObject(before) || !hasAddress(before) || !hasAddress(next.spec)) return next;
  const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, healthCheckNodePort } = before;
  return edit(next, "spec", (spec) => {
    const kept = fill(spec, {
      clusterIP,
      clusterIPs: (spec.clusterIP ?? clusterIP) === clusterIP ? clusterIPs : undefined,
      ipFamilies,
      ipFamilyPolicy,
      healthCheckNodePort: hasHealthCheck(spec) ? healthCheckNodePort : undefined,
    });
    return hasNodePorts(spec) ? withKeptNodePorts(before, kept) : kept;
  });
}

/** The server matches node ports by the port's name, not by the list's key. */
function withKeptNodePorts(before: JsonObject, spec: JsonObject): JsonObject {
  const taken = new Set(listAt(spec, "ports").map((port) => at(port, "nodePort")));
  const held = new Map(listAt(before, "ports").map((port) => [at(port, "name"), at(port, "nodePort")]));
  return editEach(spec, "ports", (port) => {
    const nodePort = held.get(port.name);
    return taken.has(nodePort) ? port : fill(port, { nodePort });
  });
}

/** Fills in what an IPv4 cluster gave the old Service, but only for the fields that the new Service sets. */
export function withImpliedAddressing(old: JsonObject, next: JsonObject): JsonObject {
  if (!hasAddress(old.spec)) return old;
  return edit(old, "spec", (spec) => {
    const isBare = spec.clusterIP === "None" && spec.selector === undefined;
    const implied = {
      clusterIPs: spec.clusterIP === undefined ? undefined : [spec.clusterIP],
      ipFamilies: isBare ? undefined : ["IPv4"],
      ipFamilyPolicy: isBare ? "RequireDualStack" : "SingleStack",
    };
    const spelt = Object.entries(implied).filter(([name]) => at(next, "spec", name) !== undefined);
    return fill(spec, Object.fromEntries(spelt));
  });
}
