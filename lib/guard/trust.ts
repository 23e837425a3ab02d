import type { Applier } from "../argo/application/guard-settings.ts";
import { type PointerPath, parsePointer } from "../base/field-path.ts";
import { CONTROL_PLANE } from "./control-plane.ts";
import type { Review } from "./review.ts";

type UserInfo = { readonly username?: string; readonly groups?: readonly string[] };

const serviceAccount = (namespace: string, name: string) => ({
  user: `system:serviceaccount:${namespace}:${name}`,
});

/** Argo CD's own users. They apply Git, and may be a commit ahead of driftgate. */
const DEFAULT_APPLIERS: readonly Applier[] = [
  serviceAccount("argocd", "argocd-application-controller"),
  serviceAccount("argocd", "argocd-applicationset-controller"),
  serviceAccount("kube-system", "argocd-manager"),
];

/** Whether this user's writes pass on every cluster, whatever the store says. */
export function isAlwaysTrusted(user: UserInfo): boolean {
  return DEFAULT_APPLIERS.some((applier) => names(applier, user)) || isControlPlane(user);
}

export function isControlPlane(user: UserInfo): boolean {
  return CONTROL_PLANE.some((member) => names(member, user));
}

/** How much of an object of `kind` the review's user may change: all of it, or these paths, which may be none. */
export function trustIn(
  { userInfo, resource }: Review,
  kind: string,
  clusterAppliers: readonly Applier[],
): "whole" | PointerPath[] {
  if (isAlwaysTrusted(userInfo)) return "whole";
  const isKind = (text: string) => text === kind || text === `${resource.group}/${kind}`;
  const grants = clusterAppliers.filter(
    (applier) => names(applier, userInfo) && (applier.kinds?.some(isKind) ?? true),
  );
  if (grants.some(({ paths }) => !paths)) return "whole";
  return grants.flatMap(({ paths = [] }) => paths.map(parsePointer)).filter((steps) => steps !== undefined);
}

/** Only `userInfo` is an identity: a field manager's name is whatever the client typed. */
function names(applier: Applier, user: UserInfo): boolean {
  return "user" in applier
    ? matches(applier.user, user.username ?? "")
    : (user.groups ?? []).some((group) => matches(applier.group, group));
}

function matches(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && position <= name.length - last.length;
}
