import type { Kind } from "../../../kube/catalog.ts";
import { type Manifest, splitApiVersion } from "../../../kube/manifest.ts";
import type { Field, Syntax } from "./field.ts";
import { checkLabelsAndAnnotations } from "./labels.ts";
import { DNS_LABEL, DNS_SUBDOMAIN, LABEL_KEY } from "./values.ts";

const PATH_SEGMENT: Syntax = {
  accepts: (text) => !/[/%]|^\.\.?$/.test(text),
  cause: `must not hold "/" or "%", and must not be "." or ".."`,
};

const NAMED_BY_LABEL = ["Namespace", "Service", "StatefulSet"];

/** These take more than DNS names, such as the role `system:viewer`. */
const FREELY_NAMED = [
  ...["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "PodDisruptionBudget", "Event"],
  ...["APIService", "CertificateSigningRequest", "CSIDriver", "IPAddress"],
];

// The server cuts a `generateName` to this length, and adds five characters.
const MAX_PREFIX = 58;

export function checkMetadata(metadata: Field, manifest: Manifest, kind: Kind): void {
  checkLabelsAndAnnotations(metadata);
  metadata.at("finalizers").each((finalizer) => finalizer.matches(LABEL_KEY));
  // An object whose identity is encrypted or random has descriptions in its other naming fields.
  if (metadata.at("name").isUnknown) return;

  if (kind.namespaced && !kind.isGuessed) metadata.at("namespace").matches(DNS_LABEL);
  const syntax = nameSyntax(manifest, kind);
  // A kind that nothing defines may come from an aggregated API server, which has its own rules for names.
  const type = kind.isGuessed ? "doubtful" : "invalid";
  metadata.at("name").matches(syntax, type);
  if (metadata.at("name").isAbsent) {
    const accepts = (prefix: string) => syntax.accepts(`${prefix.slice(0, MAX_PREFIX)}x`);
    metadata.at("generateName").matches({ ...syntax, accepts }, type);
  }
}

function nameSyntax({ apiVersion, kind: name }: Manifest, { origin }: Kind): Syntax {
  if (origin === "built-in" && NAMED_BY_LABEL.includes(name)) return DNS_LABEL;
  const { group } = splitApiVersion(apiVersion);
  const isCustom = origin !== "built-in" && group.includes(".") && !group.endsWith(".k8s.io");
  // OpenShift's own API server names users, groups and roles as freely as RBAC does.
  const isFree = isCustom
    ? group.endsWith(".openshift.io")
    : FREELY_NAMED.includes(name) || name === "ClusterTrustBundle";
  return isFree ? PATH_SEGMENT : DNS_SUBDOMAIN;
}
