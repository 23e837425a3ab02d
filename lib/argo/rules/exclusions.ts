// The kinds that Argo CD does not see. It never applies, compares or prunes their objects.

import type { ObjectType } from "../../kube/catalog.ts";
import { splitApiVersion } from "../../kube/manifest.ts";
import type { Destination } from "../application/application.ts";
import type { Installation } from "../installation/installation.ts";
import type { KindFilter } from "../installation/rule-settings.ts";
import { clusterOf } from "./destinations.ts";
import { matchesGlob } from "./patterns.ts";

/** No setting brings these back. */
const ALWAYS_EXCLUDED: readonly KindFilter[] = [
  { apiGroups: [""], kinds: ["Event"] },
  { apiGroups: ["coordination.k8s.io"], kinds: ["Lease"] },
  { apiGroups: ["events.k8s.io", "metrics.k8s.io"] },
];

const withClusterWide = (kinds: readonly string[]) => kinds.flatMap((kind) => [kind, `Cluster${kind}`]);

/** What the `argocd-cm` of a stock installation excludes besides. */
const STOCK_EXCLUSIONS: readonly KindFilter[] = [
  { apiGroups: ["", "discovery.k8s.io"], kinds: ["EndpointSlice", "Endpoints"] },
  {
    apiGroups: ["authentication.k8s.io", "authorization.k8s.io"],
    kinds: [
      "LocalSubjectAccess",
      "SelfSubject",
      "SelfSubjectAccess",
      "SelfSubjectRules",
      "SubjectAccess",
      "Token",
    ].map((subject) => `${subject}Review`),
  },
  { apiGroups: ["cert-manager.io"], kinds: ["CertificateRequest"] },
  { apiGroups: ["certificates.k8s.io"], kinds: ["CertificateSigningRequest"] },
  { apiGroups: ["cilium.io"], kinds: ["CiliumEndpoint", "CiliumEndpointSlice", "CiliumIdentity"] },
  {
    apiGroups: ["kyverno.io", "reports.kyverno.io", "wgpolicyk8s.io"],
    kinds: [
      ...withClusterWide(["AdmissionReport", "BackgroundScanReport", "EphemeralReport", "PolicyReport"]),
      "UpdateRequest",
    ],
  },
];

/** A test for the types that are under `resource.exclusions`, or outside `resource.inclusions`. The cluster must exist. */
export function exclusionsAt(
  destination: Destination | null | undefined,
  installation: Installation,
): (type: ObjectType) => boolean {
  const { exclusions = STOCK_EXCLUSIONS, inclusions = [] } = installation.rules;
  const { server } = clusterOf(destination, installation);
  // If the server is unknown, an object counts as applied wherever the answer would depend on it.
  const surelyHolds = ({ clusters }: KindFilter) =>
    isEmptyOr(clusters, (glob) => (server === undefined ? glob === "*" : matchesGlob(glob, server)));
  const excluding = [...ALWAYS_EXCLUDED, ...exclusions].filter(surelyHolds);
  const including = server === undefined ? inclusions : inclusions.filter(surelyHolds);
  const isLimited = inclusions.some(surelyHolds);

  return ({ apiVersion, kind }) => {
    const { group } = splitApiVersion(apiVersion);
    const covers = ({ apiGroups, kinds }: KindFilter) =>
      isEmptyOr(apiGroups, (glob) => matchesGlob(glob, group)) &&
      isEmptyOr(kinds, (listed) => listed === "*" || listed === kind);
    return excluding.some(covers) || (isLimited && !including.some(covers));
  };
}

function isEmptyOr(list: readonly string[] | null | undefined, matches: (item: string) => boolean): boolean {
  return !list?.length || list.some(matches);
}
