// Whether a cluster serves a type that only Kubernetes itself could serve.

import { type Capabilities, type ObjectType, typeName, type Unserved } from "./catalog.ts";
import { splitApiVersion } from "./manifest.ts";
import {
  API_HISTORIES,
  type ApiHistory,
  apisOfRelease,
  isBuiltinGroup,
  NEWEST_RELEASE,
  releaseOf,
} from "./releases.ts";

const KIND_NAMES = new Set([...API_HISTORIES.values()].map(({ kind }) => kind));

/** Whether the cluster's version decides if the type is served. Not so for custom kinds, nor for what every release has. */
export function dependsOnRelease(type: ObjectType): boolean {
  const history = API_HISTORIES.get(typeName(type));
  if (history) return history.since > 0 || history.removed !== undefined;
  // Not a name at all, such as a text that SOPS has encrypted.
  if (!/^[\w./-]+$/.test(typeName(type))) return false;
  const { group } = splitApiVersion(type.apiVersion);
  // A CRD's group has a dot, so `app/v1` with `Deployment` is a slip.
  return isBuiltinGroup(group) || (!group.includes(".") && KIND_NAMES.has(type.kind));
}

/** Undefined if the cluster serves the type, or if its version does not tell. */
export function whyUnserved(
  type: ObjectType,
  { kubeVersion, apiVersions }: Capabilities,
): Unserved | undefined {
  const release = releaseOf(kubeVersion);
  if (release === undefined || !dependsOnRelease(type) || apiVersions.includes(typeName(type)))
    return undefined;
  const history = API_HISTORIES.get(typeName(type));
  const api = `${type.kind} in ${type.apiVersion}`;
  const refusal = (cause: string): Unserved => ({
    cause: `Kubernetes 1.${release} does not serve ${api}: ${cause}${adviceOn(type, release)}`,
    isCertain: true,
  });

  if (history?.removed !== undefined && release >= history.removed)
    return refusal(`it was removed in 1.${history.removed}`);
  if (history && release < history.since) return refusal(`it comes with 1.${history.since}`);
  if (history ? history.isOptional : isRecentAlpha(type)) {
    const isTurnedOn = apiVersions.includes(type.apiVersion);
    return isTurnedOn ? undefined : { cause: `${api} is off by default`, isCertain: false };
  }
  if (history) return undefined;
  const { group } = splitApiVersion(type.apiVersion);
  // A later release may have new kinds and versions. It will hardly have a kind that looks like a slip.
  if (release > NEWEST_RELEASE && isBuiltinGroup(group) && !misspelt(type, release))
    return { cause: `${api} is in no release up to Kubernetes 1.${NEWEST_RELEASE}`, isCertain: false };
  return refusal("there is no such kind");
}

/** Alpha kinds come and go with each release, so they are not listed. The groups without a dot have had none for years. */
function isRecentAlpha({ apiVersion }: ObjectType): boolean {
  return /^[^/]*\.[^/]*\/v\d+alpha\d+$/.test(apiVersion);
}

/** The best API version in which a release serves the kind by default. It is of the same group, if there is one. */
export function newestVersionOf(type: ObjectType, release: number): string | undefined {
  const { group } = splitApiVersion(type.apiVersion);
  const homes = apisOfRelease(release).filter(({ kind }) => kind === type.kind);
  const inGroup = homes.filter(({ apiVersion }) => splitApiVersion(apiVersion).group === group);
  const versions = (inGroup.length > 0 ? inGroup : homes).map(({ apiVersion }) => apiVersion).sort();
  return versions.findLast((apiVersion) => !apiVersion.includes("beta")) ?? versions.at(-1);
}

function adviceOn(type: ObjectType, release: number): string {
  const newest = newestVersionOf(type, release);
  if (newest) return `; use ${newest}`;
  const meant = misspelt(type, release);
  return meant ? `; did you mean ${meant.kind}?` : "";
}

/** The kind of the same API version that differs by case, or by one letter that is added, dropped, changed or swapped. */
function misspelt(type: ObjectType, release: number): ApiHistory | undefined {
  return apisOfRelease(release).find(
    ({ apiVersion, kind }) =>
      apiVersion === type.apiVersion && isNear(kind.toLowerCase(), type.kind.toLowerCase()),
  );
}

function isNear(one: string, other: string): boolean {
  let start = 0;
  while (start < one.length && one[start] === other[start]) start++;
  const a = one.slice(start);
  const b = other.slice(start);
  const isSwap = a[0] === b[1] && a[1] === b[0] && a.slice(2) === b.slice(2);
  return isSwap || a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1);
}
