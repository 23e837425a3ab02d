// How findings name objects and applications.

import { groupBy } from "../../../base/json.ts";
import { someOf } from "../../../base/printable.ts";
import { referenceTo } from "../../../kube/identity.ts";
import { describeObject } from "../../../kube/manifest.ts";
import { HIDDEN, textsAt } from "../../../secrets/texts.ts";
import type { ClusterObject } from "../cluster/cluster-change.ts";
import { distinctOf } from "../cluster/select.ts";
import { ANY_NAMESPACE, type Target } from "./reference.ts";

const USERS_NAMED = 5;

export function describeTarget({ kind, namespace, name }: Target): string {
  const home = namespace === ANY_NAMESPACE ? undefined : namespace;
  return describeObject({ kind: kind.slice(kind.indexOf("/") + 1), namespace: home, name });
}

/** `Deployment shop/web, CronJob shop/report (application shop) and 2 more`. */
export function describeObjects(objects: readonly ClusterObject[]): string {
  const distinct = distinctOf(objects);
  const groups = [...groupBy(distinct.slice(0, USERS_NAMED), ({ application }) => application)].map(
    ([application, own]) =>
      own.map(({ manifest }) => describeObject(referenceTo(manifest))).join(", ") +
      inApplication(application),
  );
  const more = distinct.length - USERS_NAMED;
  return joined(more > 0 ? [...groups, `${more} more`] : groups);
}

/** For a custom resource or a Job that may make what a finding misses. */
export function describeDoubt(maker: ClusterObject, product: string): string {
  return `Git does not tell whether ${describeObjects([maker])} makes ${product}`;
}

function inApplication(id: string | undefined): string {
  return id ? ` (application ${id.slice(id.indexOf("/") + 1)})` : "";
}

/** `a, b and c`. */
export function joined(items: readonly string[]): string {
  if (items.length < 2 || items.length > USERS_NAMED + 1) return someOf(items, USERS_NAMED);
  return `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** A text from an object's manifest, unless it derives from a Secret. */
export function quoted(text: string, { manifest, sensitive = [] }: ClusterObject): string {
  return textsAt(manifest, sensitive).includes(text) ? HIDDEN : text;
}
