// What a changed role or binding newly permits, given all the RBAC of its cluster.

import { equal } from "../../../../base/json.ts";
import type { Manifest } from "../../../../kube/manifest.ts";
import { type Grant, type Grants, grantsOf, isBuiltinRole, ownRulesOf, roleId } from "./grants.ts";
import {
  beyond,
  isEverything,
  isOnSecrets,
  type Permission,
  permits,
  riskyPermissions,
} from "./permissions.ts";

export type Sides = {
  readonly before: Grants;
  readonly after: Grants;
  /** The ids of the roles whose own gains are looked into. */
  readonly changedRoles: ReadonlySet<string>;
  /** The roles that leave Git. */
  readonly removedRoles: readonly Manifest[];
};

/** Without a `grant`, Git shows nobody who holds the role. `aggregator` is the other role that gains it. */
export type Gain = { readonly permission: Permission; readonly grant?: Grant; readonly aggregator?: string };

export function gainsOfRole(role: Manifest, sides: Sides): Gain[] {
  const { before, after, changedRoles, removedRoles } = sides;
  const id = roleId(role);
  // A part that changes too has a finding of its own.
  const parts = [...after.partsOf(id)].filter(
    (part) => roleId(part) === id || !changedRoles.has(roleId(part)),
  );
  const risky = riskyPermissions(parts.flatMap(ownRulesOf));
  const aggregators = after.aggregatorsOf(id);

  return [id, ...aggregators].flatMap((receiver): Gain[] => {
    const gained = beyond(before.rulesOf(receiver), risky);
    const aggregator = receiver === id ? undefined : receiver;
    const holders = after.holdersOf(receiver);
    // A built-in role has holders that Git does not show.
    if (holders.length > 0 && !isBuiltinRole(receiver))
      return holders.flatMap((grant) =>
        newTo(grant, gained, before).map((permission) => ({ permission, grant, aggregator })),
      );
    if (!aggregator && aggregators.length > 0) return [];
    const forerunners = before.has(receiver) ? [] : removedRoles.filter((old) => isAsWide(old, role));
    const inherited = forerunners.flatMap((old) => before.rulesOf(roleId(old)));
    return beyond(inherited, gained).map((permission) => ({ permission, aggregator }));
  });
}

/** Leaves out what the role itself gains, since the role's finding names its holders. Only a cluster-admin is told twice. */
export function gainsOfBinding(
  old: Manifest | undefined,
  binding: Manifest,
  { before, after }: Sides,
): Gain[] {
  return addedGrants(old, binding).flatMap((grant) => {
    const risky = riskyPermissions(after.rulesOf(grant.role));
    const offered = risky.filter((permission) => {
      if (isEverything(permission) && isAdmin(grant)) return true;
      // Charts add every verb on their own kinds to `admin` and `edit`, which is what those roles are for.
      if (isBuiltinRole(grant.role) && !isOnSecrets(permission)) return false;
      return permits(before.rulesOf(grant.role), permission);
    });
    return newTo(grant, offered, before).map((permission) => ({ permission, grant }));
  });
}

export function addedGrants(old: Manifest | undefined, binding: Manifest): Grant[] {
  const earlier = old ? grantsOf(old) : [];
  return grantsOf(binding).filter((grant) => !earlier.some((each) => equal(each, grant)));
}

/** Whether a grant of everything amounts to `cluster-admin`. Bound in one namespace, only that role itself does. */
export function isAdmin({ role, namespace }: Grant): boolean {
  return namespace === undefined || role === "ClusterRole cluster-admin";
}

function newTo(grant: Grant, permissions: readonly Permission[], before: Grants): Permission[] {
  // Paths outside the API belong to no namespace, so a RoleBinding does not give them.
  const given = permissions.filter(({ isUrl }) => !isUrl || grant.namespace === undefined);
  return given.length > 0 ? beyond(before.rulesHeld(grant), given) : [];
}

function isAsWide(old: Manifest, role: Manifest): boolean {
  return (
    old.kind === "ClusterRole" || (role.kind === "Role" && old.metadata.namespace === role.metadata.namespace)
  );
}
