import * as z from "zod";
import { invalidInput } from "../../base/failure.ts";
import { isObject, mapValues } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { Manifest } from "../../kube/manifest.ts";
import { withoutLastApplied } from "../../secrets/secret.ts";

export const DEFAULT_NAMESPACE = "argocd";

type TextMap = Readonly<Record<string, string>>;

/** The metadata of an Argo CD resource, without what an export from a cluster adds. */
export type KeptMetadata = {
  readonly name: string;
  readonly namespace: string;
  readonly labels?: TextMap;
  readonly annotations?: TextMap;
  readonly finalizers?: readonly string[];
};

const finalizersShape = z.object({ metadata: z.object({ finalizers: z.array(z.string()).optional() }) });

export function checkName(field: string, name: string): void {
  if (name.length <= 253 && /^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/.test(name)) return;
  throw invalidInput(`metadata.${field}: use lower-case letters, digits, - and . only, and at most 253`);
}

export function keptMetadata(manifest: Manifest): KeptMetadata {
  const {
    name = "",
    namespace = DEFAULT_NAMESPACE,
    labels,
    annotations,
  } = withoutLastApplied(manifest.metadata);
  checkName("name", name);
  checkName("namespace", namespace);
  const { finalizers } = validate(finalizersShape, manifest).metadata;
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  return {
    name,
    namespace,
    ...(isObject(labels) && { labels: mapValues(labels, text) }),
    ...(isObject(annotations) && { annotations: mapValues(annotations, text) }),
    ...(finalizers && { finalizers }),
  };
}

export type Named = { readonly namespace: string; readonly name: string };
