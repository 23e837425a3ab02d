import { own } from "../../base/json.ts";
import type { Schema } from "./schema.ts";
import { OMITTED_ZEROS, REPLACED_ZEROS } from "./zeros.generated.ts";

type FieldsByType = Readonly<Record<string, readonly string[]>>;

/** Added by hand: the generated table is recorded by a webhook, and the server never sends these types to webhooks. */
const ALSO_OMITTED: FieldsByType = {
  "admissionregistration.v1.ParamKind": ["apiVersion", "kind"],
  "admissionregistration.v1.ParamRef": ["name", "namespace"],
  "admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec": ["policyName"],
  "admissionregistration.v1.Validation": ["message", "messageExpression"],
};

/** Zeros that are replaced only sometimes, or later: by a completion, an allocator or a controller. */
const ALSO_REPLACED: FieldsByType = {
  "admissionregistration.v1.WebhookClientConfig": ["caBundle"],
  "apiextensions.v1.CustomResourceDefinitionNames": ["listKind", "singular"],
  "autoscaling.v2.HorizontalPodAutoscalerSpec": ["metrics"],
  "core.v1.PersistentVolumeClaimSpec": ["volumeName"],
  "core.v1.PodSpec": ["serviceAccount", "serviceAccountName"],
  "core.v1.ServicePort": ["nodePort", "targetPort"],
  "core.v1.ServiceSpec": [
    "clusterIP",
    "clusterIPs",
    "externalTrafficPolicy",
    "healthCheckNodePort",
    "ipFamilies",
  ],
  "networking.v1.NetworkPolicySpec": ["policyTypes"],
  "rbac.v1.Subject": ["apiGroup"],
  "storage.v1.CSIDriverSpec": ["volumeLifecycleModes"],
};

/** What the server makes of a field's zero value. A scalar that no table names is taken to be kept. */
export function zeroOf(type: string, name: string, field: Schema): Schema["zero"] {
  const isIn = (table: FieldsByType) => own(table, type)?.includes(name);
  if (isIn(REPLACED_ZEROS) || isIn(ALSO_REPLACED)) return "unset";
  if (isIn(OMITTED_ZEROS) || isIn(ALSO_OMITTED) || field.items || field.values) return "omitted";
  return field.type && "kept";
}
