// How each cloud is told that a load balancer is for its private network alone.

import { textAt } from "../../../base/json.ts";
import { annotation, type Manifest } from "../../../kube/manifest.ts";

const BETA = "service.beta.kubernetes.io";
const TRUE = /^true$/i;
const ANYTHING = /./;

const INTERNAL_ANNOTATIONS: readonly (readonly [name: string, value: RegExp])[] = [
  [`${BETA}/aws-load-balancer-internal`, /^(?!false$)./i],
  [`${BETA}/azure-load-balancer-internal`, TRUE],
  ["networking.gke.io/load-balancer-type", /^internal$/i],
  ["cloud.google.com/load-balancer-type", /^internal$/i],
  [`${BETA}/oci-load-balancer-internal`, TRUE],
  ["oci-network-load-balancer.oraclecloud.com/internal", TRUE],
  [`${BETA}/openstack-internal-load-balancer`, TRUE],
  ["service.kubernetes.io/ibm-load-balancer-cloud-provider-ip-type", /^private$/],
  [`${BETA}/alibaba-cloud-loadbalancer-address-type`, /^intranet$/],
  [`${BETA}/alicloud-loadbalancer-address-type`, /^intranet$/],
  ["service.kubernetes.io/qcloud-loadbalancer-internal-subnetid", ANYTHING],
  [`${BETA}/cce-load-balancer-internal-vpc`, TRUE],
  [`${BETA}/do-loadbalancer-network`, /^internal$/i],
  [`${BETA}/scw-loadbalancer-private`, TRUE],
  ["load-balancer.hetzner.cloud/disable-public-network", TRUE],
  ["yandex.cloud/load-balancer-type", /^internal$/],
];

const AWS_CONTROLLER_CLASSES = ["service.k8s.aws/nlb", "eks.amazonaws.com/nlb"];

/** Whether the name of a class or a Gateway says that it is not for the public. Tailscale's serves only its own network. */
export function isNamedInternal(name: string): boolean {
  return /(?:^|[^a-z])(?:internal|private|intranet|tailscale)(?:$|[^a-z])/i.test(name);
}

export function hasInternalLoadBalancer(service: Manifest): boolean {
  const scheme = annotation(service, `${BETA}/aws-load-balancer-scheme`);
  if (scheme) return scheme === "internal";
  if (INTERNAL_ANNOTATIONS.some(([name, value]) => value.test(annotation(service, name) ?? ""))) return true;
  const className = textAt(service, "spec", "loadBalancerClass") ?? "";
  // The AWS Load Balancer Controller makes an internal one unless it is told otherwise.
  const isAwsController =
    AWS_CONTROLLER_CLASSES.includes(className) ||
    ["external", "nlb-ip"].includes(annotation(service, `${BETA}/aws-load-balancer-type`) ?? "");
  if (isAwsController) return annotation(service, `${BETA}/aws-load-balancer-internal`) !== "false";
  return isNamedInternal(className);
}
