import * as z from "zod";
import { within } from "../../base/failure.ts";
import { type Json, textAt } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { groupKind } from "../../kube/catalog.ts";
import type { ObjectReference } from "../../kube/identity.ts";
import { annotation, type Manifest } from "../../kube/manifest.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import { fieldPathShape } from "../declarations.ts";

/** On a workload: the scopes outside its application that it belongs to, as JSON. */
export const SCOPES_ANNOTATION = "driftgate.io/scopes";

const name = z.string().min(1).max(253);
const scopesShape = z.array(
  z.strictObject({ apiVersion: name, kind: name, name, workloadRefsPath: fieldPathShape }),
);

/** A scope in the workload's namespace, and the path of the scope's list of workloads. */
export type ScopeReference = z.infer<typeof scopesShape>[number];

/** Throws if the annotation is malformed. Rendering has checked it. */
export function scopesOf(workload: Manifest): ScopeReference[] {
  const text = annotation(workload, SCOPES_ANNOTATION);
  if (!text) return [];
  const value = readJson(text, SCOPES_ANNOTATION);
  return within(SCOPES_ANNOTATION, () => validate(scopesShape, value));
}

/** How a trait or a scope names a workload. */
export function workloadReference({ apiVersion, kind, metadata: { name = "" } }: Manifest) {
  return { apiVersion, kind, name };
}

/** Whether an item of a scope's list is this workload, in whatever version. */
export function refersTo(member: Json, workload: ObjectReference): boolean {
  const [apiVersion = "", kind = "", name] = ["apiVersion", "kind", "name"].map((field) =>
    textAt(member, field),
  );
  return name === workload.name && groupKind({ apiVersion, kind }) === groupKind(workload);
}
