// Who may do what on one side of a change: roles with their aggregation, and the bindings to them.

import { remember } from "../../../../base/concurrency.ts";
import { at, groupBy, isObject, type Json, listAt, own, textAt } from "../../../../base/json.ts";
import { groupKind } from "../../../../kube/catalog.ts";
import type { Manifest } from "../../../../kube/manifest.ts";
import { matchesLabels } from "../../../../kube/selector.ts";
import { type Rule, toRule } from "./permissions.ts";

const GROUP = "rbac.authorization.k8s.io";
export const ROLE_KINDS = [`${GROUP}/Role`, `${GROUP}/ClusterRole`];
export const BINDING_KINDS = [`${GROUP}/RoleBinding`, `${GROUP}/ClusterRoleBinding`];

/** `subject` is as `ServiceAccount shop/web` or `Group admins`. Without a `namespace`, the grant holds cluster-wide. */
export type Grant = { readonly subject: string; readonly role: string; readonly namespace?: string };

type RoleName = {
  readonly kind: string;
  readonly metadata: { readonly namespace?: string; readonly name?: string };
};

export type Grants = ReturnType<typeof grantsAmong>;

const SECRET_VERBS = "get list watch create update patch delete deletecollection".split(" ");

/** Each built-in role, with only those of its rules that the checks look for. `into` is the role that takes it in. */
const BUILTIN_ROLES: Readonly<Record<string, { readonly rules: readonly Json[]; readonly into?: string }>> = {
  "cluster-admin": {
    rules: [
      { apiGroups: ["*"], resources: ["*"], verbs: ["*"] },
      { nonResourceURLs: ["*"], verbs: ["*"] },
    ],
  },
  admin: { rules: [] },
  edit: { rules: [{ apiGroups: [""], resources: ["secrets"], verbs: SECRET_VERBS }], into: "admin" },
  view: { rules: [], into: "edit" },
};

const aggregateTo = (name: string) => ({ [`${GROUP}/aggregate-to-${name}`]: "true" });

const BUILTIN_MANIFESTS = Object.entries(BUILTIN_ROLES).flatMap(([name, { rules, into }]): Manifest[] => {
  const type = { apiVersion: `${GROUP}/v1`, kind: "ClusterRole" };
  if (name === "cluster-admin") return [{ ...type, metadata: { name }, rules }];
  return [
    {
      ...type,
      metadata: { name, labels: into ? aggregateTo(into) : {} },
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: aggregateTo(name) }] },
    },
    { ...type, metadata: { name: `system:aggregate-to-${name}`, labels: aggregateTo(name) }, rules },
  ];
});

/** As `ClusterRole view` or `Role shop/reader`. */
export function roleId({ kind, metadata }: RoleName): string {
  return kind === "Role"
    ? `Role ${metadata.namespace ?? ""}/${metadata.name}`
    : `ClusterRole ${metadata.name}`;
}

export function isBuiltinRole(id: string): boolean {
  return !!own(BUILTIN_ROLES, id.replace(/^ClusterRole /, ""));
}

/** The aggregation controller overwrites the rules of a role that aggregates others. */
export function ownRulesOf(role: Manifest): Rule[] {
  return selectorsOf(role).length > 0 ? [] : listAt(role, "rules").map(toRule);
}

export function selectorsOf(role: Manifest): Json[] {
  return role.kind === "ClusterRole"
    ? listAt(role, "aggregationRule", "clusterRoleSelectors").filter(isObject)
    : [];
}

export function grantsOf(binding: Manifest): Grant[] {
  const namespace = binding.kind === "RoleBinding" ? (binding.metadata.namespace ?? "") : undefined;
  const reference = at(binding, "roleRef");
  const name = textAt(reference, "name");
  if (!name) return [];
  const role = roleId({ kind: textAt(reference, "kind") ?? "", metadata: { namespace, name } });
  return listAt(binding, "subjects").flatMap((written) => {
    const subject = subjectOf(written, namespace);
    return subject ? { subject, role, namespace } : [];
  });
}

function subjectOf(written: Json, namespace: string | undefined): string | undefined {
  const kind = textAt(written, "kind");
  const name = textAt(written, "name");
  if (!kind || !name) return undefined;
  if (kind === "ServiceAccount")
    return `${kind} ${textAt(written, "namespace") || (namespace ?? "")}/${name}`;
  const account = kind === "User" && /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name);
  return account ? `ServiceAccount ${account[1]}/${account[2]}` : `${kind} ${name}`;
}

/** The subject, and the groups that Kubernetes puts it in. */
function identitiesOf(subject: string): string[] {
  const [, namespace] = /^ServiceAccount ([^/]*)/.exec(subject) ?? [];
  if (namespace === undefined) return [subject];
  const groups = ["authenticated", "serviceaccounts", `serviceaccounts:${namespace}`];
  return [subject, ...groups.map((group) => `Group system:${group}`)];
}

export function grantsAmong(manifests: readonly Manifest[]) {
  const ofKinds = (kinds: readonly string[]) => manifests.filter((each) => kinds.includes(groupKind(each)));
  const roles = new Map([...BUILTIN_MANIFESTS, ...ofKinds(ROLE_KINDS)].map((role) => [roleId(role), role]));
  const clusterRoles = [...roles.values()].filter(({ kind }) => kind === "ClusterRole");
  const aggregators = clusterRoles.filter((role) => selectorsOf(role).length > 0);
  const grants = ofKinds(BINDING_KINDS).flatMap(grantsOf);
  const bySubject = groupBy(grants, ({ subject }) => subject);
  const byRole = groupBy(grants, ({ role }) => role);
  const parts = new Map<string, Set<Manifest>>();
  const rules = new Map<string, Rule[]>();

  /** The role, and the roles that it aggregates at any depth. */
  const partsOf = (id: string) =>
    remember(parts, id, () => {
      const role = roles.get(id);
      const found = new Set(role ? [role] : []);
      // The set grows while it is walked.
      for (const whole of found)
        for (const selector of selectorsOf(whole))
          for (const part of clusterRoles) if (matchesLabels(selector, part.metadata)) found.add(part);
      return found;
    });
  const rulesOf = (id: string) => remember(rules, id, () => [...partsOf(id)].flatMap(ownRulesOf));

  return {
    partsOf,
    rulesOf,
    has: (id: string) => roles.has(id),
    holdersOf: (id: string) => byRole.get(id) ?? [],
    /** The other roles that aggregate this role, at any depth. */
    aggregatorsOf(id: string): string[] {
      const role = roles.get(id);
      return aggregators.map(roleId).filter((other) => other !== id && !!role && partsOf(other).has(role));
    },
    /** What the grant's subject may do, by any binding, wherever the grant holds. */
    rulesHeld: ({ subject, namespace }: Grant) =>
      identitiesOf(subject)
        .flatMap((identity) => bySubject.get(identity) ?? [])
        .filter((held) => held.namespace === undefined || held.namespace === namespace)
        .flatMap(({ role }) => rulesOf(role)),
  };
}
