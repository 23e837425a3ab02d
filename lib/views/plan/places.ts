import { DEFAULT_NAMESPACE } from "../../argo/application/metadata.ts";
import { groupBy } from "../../base/json.ts";
import { firstOf, someOf } from "../../base/printable.ts";
import { applicationId, type ObjectReference } from "../../kube/identity.ts";
import { describeObject } from "../../kube/manifest.ts";
import type { Attribution } from "../../plan/model/finding.ts";
import type { ApplicationPlan } from "../../plan/model/plan.ts";
import type { Member } from "./group.ts";

// How views name applications, and objects in applications.

/** A view's way to show a text that comes from a repository. */
export type Quote = (text: string) => string;

export type Place = Attribution & { readonly object: ObjectReference };

/** The name, with its namespace unless that is Argo CD's default. */
export function applicationName({ namespace, name }: Pick<ApplicationPlan, "namespace" | "name">): string {
  return namespace ? withoutDefaultNamespace(applicationId({ namespace, name })) : name;
}

function withoutDefaultNamespace(id: string): string {
  return id.startsWith(`${DEFAULT_NAMESPACE}/`) ? id.slice(DEFAULT_NAMESPACE.length + 1) : id;
}

export function describeMember({ application, namespace }: Member, quote: Quote): string {
  const { installation, kind, cluster } = application;
  return [
    kind,
    quote(applicationName(application)),
    cluster && `on ${quote(cluster)}`,
    namespace && `in ${quote(namespace)}`,
    installation && `(${quote(installation)})`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeOwner({ application, cluster, installation }: Attribution, quote: Quote): string {
  return [
    application && quote(withoutDefaultNamespace(application)),
    cluster && `on ${quote(cluster)}`,
    installation && `(${quote(installation)})`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Names many objects in few words, as in `Role and RoleBinding shop/{api, web}; Secret shop/api`.
 * Each kind before a list of names has an object of each name.
 */
export function listObjects(objects: readonly Omit<ObjectReference, "apiVersion">[]): string {
  const runs = [...groupBy(objects, ({ kind, namespace }) => JSON.stringify([kind, namespace])).values()].map(
    (alike) => {
      const names = alike.map(({ name }) => name).join(", ");
      const namespace = alike[0]?.namespace;
      const listed = alike.length > 1 ? `{${names}}` : names;
      return { kind: alike[0]?.kind, names: namespace ? `${namespace}/${listed}` : listed };
    },
  );
  return [...groupBy(runs, ({ names }) => names)]
    .map(([names, alike]) => `${alike.map(({ kind }) => kind).join(" and ")} ${names}`)
    .join("; ");
}

/** An object that is on three clusters counts three times. */
export function distinctPlaces(places: readonly Place[]): Place[] {
  const keyOf = ({ installation, cluster, application, object }: Place) =>
    JSON.stringify([installation, cluster, application, describeObject(object)]);
  return [...new Map(places.map((place) => [keyOf(place), place])).values()];
}

/**
 * Phrases such as `Deployment shop/web, Deployment shop/api (shop-eu on eu, shop-us on us)`. In each, every
 * application has every object. `most` limits the phrases, and the objects and applications of each.
 */
export function describePlaces(
  places: readonly Place[],
  quote: Quote,
  most = Number.POSITIVE_INFINITY,
): readonly string[] {
  const objects = [...groupBy(places, ({ object }) => describeObject(object))].map(([name, own]) => ({
    name,
    owners: [...new Set(own.map((place) => describeOwner(place, quote)))].filter(Boolean),
  }));
  const phrases = [...groupBy(objects, ({ owners }) => JSON.stringify(owners)).values()].map((alike) => {
    const names = alike.map(({ name }) => quote(name));
    const owners = alike[0]?.owners ?? [];
    return `${someOf(names, most)}${owners.length > 0 ? ` (${someOf(owners, most)})` : ""}`;
  });
  return firstOf(phrases, most);
}
