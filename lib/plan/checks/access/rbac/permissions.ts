// RBAC rules as the single permissions that they give, so that order, splitting and overlap make no difference.

import { equal, type Json, listAt } from "../../../../base/json.ts";

export type Rule = Readonly<
  Record<"apiGroups" | "resources" | "verbs" | "resourceNames" | "nonResourceURLs", readonly string[]>
>;

/** One verb on one resource. `name` limits it to one object. With `isUrl`, `resource` is a path outside the API. */
export type Permission = {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly name?: string;
  readonly isUrl?: true;
};

const ANY = "*";
export const EVERYTHING: Permission = { verb: ANY, group: ANY, resource: ANY };

// A rule's lists multiply, so a small manifest could otherwise give billions of permissions.
const MOST_PER_RULE = 5000;

const ROLES = { group: "rbac.authorization.k8s.io", resources: ["roles", "clusterroles"] };
/** With these, a subject can get permissions that it does not hold. */
const ESCALATIONS = [
  { verb: "escalate", ...ROLES },
  { verb: "bind", ...ROLES },
  { verb: "impersonate", group: "", resources: ["users", "groups", "serviceaccounts"] },
];
/** A rule that lists names is narrow, unless it lists one of these. */
const UNLIMITED_NAMES = ["cluster-admin", "system:masters"];

export function toRule(written: Json): Rule {
  const texts = (field: string) => [
    ...new Set(listAt(written, field).filter((item) => typeof item === "string")),
  ];
  return {
    apiGroups: texts("apiGroups"),
    resources: texts("resources"),
    verbs: texts("verbs"),
    resourceNames: texts("resourceNames"),
    nonResourceURLs: texts("nonResourceURLs"),
  };
}

/** Whether it names Secrets. A wildcard that takes them in counts as a wildcard. */
export function isOnSecrets({ group, resource, isUrl }: Permission): boolean {
  return !isUrl && resource === "secrets" && (group === "" || group === ANY);
}

export function isEscalation({ verb, group, resource }: Permission): boolean {
  return ESCALATIONS.some(
    (each) => each.verb === verb && each.group === group && each.resources.includes(resource),
  );
}

export function reachesSecrets({ group, resource, isUrl }: Permission): boolean {
  return !isUrl && [ANY, "secrets"].includes(resource) && [ANY, ""].includes(group);
}

export function isEverything(permission: Permission): boolean {
  return equal(permission, EVERYTHING);
}

/** What the rules permit on Secrets, by a wildcard or as an escalation. Every verb on one named object is none of these. */
export function riskyPermissions(rules: readonly Rule[]): Permission[] {
  return rules.flatMap((rule) => {
    const found: Permission[] = [];
    for (const permission of riskyIn(rule)) if (found.push(permission) >= MOST_PER_RULE) break;
    return found;
  });
}

function* riskyIn({
  apiGroups,
  resources,
  verbs,
  resourceNames,
  nonResourceURLs,
}: Rule): Generator<Permission> {
  if (nonResourceURLs.includes(ANY))
    for (const verb of verbs) yield { verb, group: "", resource: ANY, isUrl: true };
  const unlimited = resourceNames.filter((name) => UNLIMITED_NAMES.includes(name)).map((name) => ({ name }));
  for (const { verb, group, resources: targets } of ESCALATIONS)
    if (verbs.includes(verb) && apiGroups.includes(group))
      for (const resource of targets.filter((each) => resources.includes(each)))
        for (const name of resourceNames.length > 0 ? unlimited : [{}])
          yield { verb, group, resource, ...name };
  const anyVerb = verbs.filter((verb) => verb === ANY);
  const names = resourceNames.map((name) => ({ name }));
  const widestFirst = (all: readonly string[]) =>
    all.toSorted((a, b) => Number(b === ANY) - Number(a === ANY));
  const sorted = widestFirst(resources);
  for (const group of widestFirst(apiGroups))
    for (const resource of sorted) {
      const target = { group, resource };
      const isWide = group === ANY || resource === ANY || isOnSecrets({ ...target, verb: ANY });
      if (names.length === 0) for (const verb of isWide ? verbs : anyVerb) yield { verb, ...target };
      else if (reachesSecrets({ ...target, verb: ANY }))
        for (const verb of verbs)
          for (const name of names) yield { verb, group, resource: "secrets", ...name };
    }
}

/** As the API server has it, only a wildcard covers a wildcard. */
export function permits(rules: readonly Rule[], { verb, group, resource, name, isUrl }: Permission): boolean {
  const has = (list: readonly string[], wanted: string) => list.includes(ANY) || list.includes(wanted);
  const subresource = resource.includes("/") && `${ANY}${resource.slice(resource.indexOf("/"))}`;
  return rules.some((rule) => {
    if (!has(rule.verbs, verb)) return false;
    if (isUrl) return has(rule.nonResourceURLs, resource);
    return (
      has(rule.apiGroups, group) &&
      (has(rule.resources, resource) || (!!subresource && rule.resources.includes(subresource))) &&
      (rule.resourceNames.length === 0 || (name !== undefined && rule.resourceNames.includes(name)))
    );
  });
}

export function beyond(rules: readonly Rule[], permissions: readonly Permission[]): Permission[] {
  return permissions.filter((permission) => !permits(rules, permission));
}
