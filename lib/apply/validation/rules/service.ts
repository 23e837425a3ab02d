import { type JsonObject, textAt } from "../../../base/json.ts";
import { checkUnique, type Field } from "./field.ts";
import { checkLabels } from "./labels.ts";
import {
  CIDR,
  checkPortReference,
  checkProtocol,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  IP_ADDRESS,
  MAX_PORT,
} from "./values.ts";

const TYPES = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];
const DEFAULT_NODE_PORTS = { least: 30000, most: 32767 };

/** `before` is what the write changes, if it changes something. */
export function checkService(service: Field, before: JsonObject | undefined): void {
  const name = service.at("metadata", "name");
  if (/^\d/.test(name.text ?? "")) name.report("must start with a letter before Kubernetes 1.36", "doubtful");

  const spec = service.at("spec");
  const type = spec
    .at("type")
    .oneOf(...TYPES)
    .textOr("ClusterIP");
  const address = spec.at("clusterIP");
  // A Service keeps its address when the manifest drops it.
  const keptAddress = textAt(before, "spec", "clusterIP") ?? "";
  const mayBeHeadless =
    [undefined, "None"].includes(address.textOr(keptAddress)) || !spec.at("clusterIPs").isAbsent;
  if (type !== undefined && type !== "ExternalName" && !mayBeHeadless) spec.at("ports").required();
  if (type === "ExternalName") {
    const accepts = (host: string) => DNS_SUBDOMAIN.accepts(host.replace(/\.$/, ""));
    spec
      .at("externalName")
      .required()
      .matches({ ...DNS_SUBDOMAIN, accepts });
  }
  if (address.text !== "None") address.matches(IP_ADDRESS);
  else if (type === "NodePort" || type === "LoadBalancer")
    address.report(`must not be None with the type ${type}`);

  checkPorts(spec.at("ports"));
  checkLabels(spec.at("selector"));
  spec.at("sessionAffinity").oneOf("None", "ClientIP");
  spec.at("externalIPs").each((ip) => ip.matches(IP_ADDRESS));
  spec.at("loadBalancerSourceRanges").each((range) => range.matches(CIDR));
  spec.at("externalTrafficPolicy").oneOf("Cluster", "Local");
  if (type !== undefined && type !== "ExternalName") {
    spec.at("internalTrafficPolicy").oneOf("Cluster", "Local");
    spec.at("ipFamilyPolicy").oneOf("SingleStack", "PreferDualStack", "RequireDualStack");
  }
  if (type !== undefined && type !== "LoadBalancer")
    spec.at("loadBalancerSourceRanges").forbidden("unless the type is LoadBalancer");
  // When the type changes, the server drops the fields that only the old type had.
  const isRetyped = before && (textAt(before, "spec", "type") || "ClusterIP") !== type;
  if (type !== undefined && !isRetyped) checkFieldsOfType(spec, type);
}

function checkFieldsOfType(spec: Field, type: string): void {
  if (type !== "LoadBalancer") {
    for (const name of ["loadBalancerClass", "allocateLoadBalancerNodePorts"])
      spec.at(name).forbidden("unless the type is LoadBalancer");
  }
  if (type === "ExternalName") spec.at("clusterIP").forbidden("with the type ExternalName");
  if (type !== "ClusterIP") return;
  if (spec.at("externalIPs").isAbsent)
    spec.at("externalTrafficPolicy").forbidden("with the type ClusterIP and no externalIPs");
  spec.at("ports").each((port) => {
    if (port.at("nodePort").number) port.at("nodePort").forbidden("with the type ClusterIP");
  });
}

function checkPorts(ports: Field): void {
  const { items } = ports;
  const several = items.filter((port) => !port.isUnknown).length > 1;
  ports.each((port) => {
    const name = port.at("name").matches(DNS_LABEL);
    if (several && name.isAbsent) name.report("is required in a Service with several ports", "missing");
    port.at("port").required().between(1, MAX_PORT);
    checkProtocol(port.at("protocol"));
    // A `targetPort` or `nodePort` of 0 asks for the default.
    if (port.at("targetPort").number !== 0) checkPortReference(port.at("targetPort"));
    checkNodePort(port.at("nodePort"));
  });
  checkUnique(
    items.map((port) => port.at("name")),
    "repeats the name of another port",
  );
  const numberAndProtocol = (name: string) => (port: Field) => {
    const { number } = port.at(name);
    const protocol = port.at("protocol").textOr("TCP");
    return number && protocol ? `${number}/${protocol}` : undefined;
  };
  checkUnique(items, "repeats the port and protocol of another port", {
    type: "repeated",
    keyOf: numberAndProtocol("port"),
  });
  checkUnique(items, "repeats the nodePort and protocol of another port", {
    keyOf: numberAndProtocol("nodePort"),
  });
}

function checkNodePort(port: Field): void {
  const { least, most } = DEFAULT_NODE_PORTS;
  const { number = 0 } = port.between(0, MAX_PORT);
  if (number > 0 && number <= MAX_PORT && (number < least || number > most))
    port.report(`is outside ${least}-${most}, the default range of node ports`, "doubtful");
}
