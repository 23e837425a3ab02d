// RBAC that gains wildcards, Secrets, cluster-admin or a way to other permissions.

import { equal, groupBy } from "../../../../base/json.ts";
import { someOf } from "../../../../base/printable.ts";
import { groupKind } from "../../../../kube/catalog.ts";
import { describeObject } from "../../../../kube/manifest.ts";
import type { ClusterChange, ClusterObject, ObjectChange, Risk } from "../../cluster/cluster-change.ts";
import { selectableLabels } from "../../cluster/pods.ts";
import { changesOfKinds } from "../../cluster/select.ts";
import { addedGrants, gainsOfBinding, gainsOfRole } from "./gains.ts";
import { BINDING_KINDS, grantsAmong, ownRulesOf, ROLE_KINDS, roleId, selectorsOf } from "./grants.ts";
import { beyond, riskyPermissions } from "./permissions.ts";
import { risksOf } from "./wording.ts";

/** With more findings about its new objects, an application gets one for each code. */
const MOST_OF_NEW_OBJECTS = 2;
const GAINS: Partial<Record<Risk["code"], string>> = {
  "rbac-secrets": "access to Secrets",
  "rbac-escalation": "such verbs",
};

export async function widerRbac(cluster: ClusterChange): Promise<Risk[]> {
  const roleChanges = changesOfKinds(cluster, ROLE_KINDS);
  const roles = roleChanges.filter(mayGain);
  const harmless = new Set(
    roleChanges.flatMap(({ next }) => (next && isHarmless(next) ? roleId(next.manifest) : [])),
  );
  const bindings = changesOfKinds(cluster, BINDING_KINDS).filter(
    ({ old, next }) =>
      next && addedGrants(old?.manifest, next.manifest).some(({ role }) => !harmless.has(role)),
  );
  if (roles.length + bindings.length === 0) return [];

  const { before, after } = await cluster.read({ kinds: [...ROLE_KINDS, ...BINDING_KINDS] });
  const sides = {
    before: grantsAmong(before.map(({ manifest }) => manifest)),
    after: grantsAmong(after.map(({ manifest }) => manifest)),
    changedRoles: new Set(roles.flatMap(({ next }) => (next ? roleId(next.manifest) : []))),
    removedRoles: roleChanges.flatMap(({ old, next }) => (old && !next ? old.manifest : [])),
  };
  return foldedByApplication(
    [...roles, ...bindings].flatMap((cause) => {
      const { old, next, resource } = cause;
      if (!next) return [];
      const gains = ROLE_KINDS.includes(groupKind(resource))
        ? gainsOfRole(next.manifest, sides)
        : gainsOfBinding(old?.manifest, next.manifest, sides);
      return risksOf(cause, next, gains);
    }),
  );
}

function isHarmless({ manifest }: ClusterObject): boolean {
  return selectorsOf(manifest).length === 0 && riskyPermissions(ownRulesOf(manifest)).length === 0;
}

/** A ClusterRole's labels decide which other roles aggregate it. */
function mayGain({ old, next }: ObjectChange): boolean {
  if (!next || isHarmless(next)) return false;
  if (!old) return true;
  const aggregationOf = ({ manifest }: ClusterObject) =>
    manifest.kind === "ClusterRole" ? [selectorsOf(manifest), selectableLabels(manifest.metadata)] : [];
  return (
    !equal(aggregationOf(old), aggregationOf(next)) ||
    beyond(ownRulesOf(old.manifest), riskyPermissions(ownRulesOf(next.manifest))).length > 0
  );
}

/** A new chart brings many roles at once, and that is one decision. The widest role stands for the others. */
function foldedByApplication(risks: readonly Risk[]): Risk[] {
  const isFoldable = ({ cause, code }: Risk) => !cause.old && code !== "rbac-cluster-admin";
  const rank = ({ severity, cause }: Risk) => (severity === "info" ? 2 : cause.resource.namespace ? 1 : 0);
  const folded = [...groupBy(risks.filter(isFoldable), ({ cause }) => cause.application).values()].flatMap(
    (all) => {
      if (all.length <= MOST_OF_NEW_OBJECTS) return all;
      return [...groupBy(all, ({ code }) => code).values()].flatMap((alike) => {
        const [first, ...others] = alike.toSorted((a, b) => rank(a) - rank(b));
        if (!first || others.length === 0) return alike;
        const names = others.map(({ cause }) => describeObject(cause.resource));
        const what = GAINS[first.code] ?? "wildcards";
        const verb = others.length === 1 ? "brings" : "bring";
        return { ...first, message: `${first.message}; ${someOf(names)} also ${verb} ${what}` };
      });
    },
  );
  return [...risks.filter((risk) => !isFoldable(risk)), ...folded];
}
