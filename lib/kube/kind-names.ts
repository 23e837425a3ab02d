import { own } from "../base/json.ts";
import { guessPlural } from "./identity.ts";
import { splitApiVersion } from "./manifest.ts";

const SHORT_NAMES: Readonly<Record<string, string>> = {
  app: "application",
  appset: "applicationset",
  cj: "cronjob",
  cm: "configmap",
  crd: "customresourcedefinition",
  deploy: "deployment",
  ds: "daemonset",
  hpa: "horizontalpodautoscaler",
  ing: "ingress",
  netpol: "networkpolicy",
  ns: "namespace",
  pdb: "poddisruptionbudget",
  po: "pod",
  pv: "persistentvolume",
  pvc: "persistentvolumeclaim",
  quota: "resourcequota",
  sa: "serviceaccount",
  sc: "storageclass",
  sts: "statefulset",
  svc: "service",
};

/** Whether `text` names an object's kind as it would for kubectl: `Deployment`, `deploy`, `deployments.apps`. */
export function namesKind(text: string, { apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  const [name = "", ...group] = text.toLowerCase().split(".");
  if (group.length > 0 && group.join(".") !== splitApiVersion(apiVersion).group) return false;
  return [name, own(SHORT_NAMES, name)].includes(kind.toLowerCase()) || name === guessPlural(kind);
}
