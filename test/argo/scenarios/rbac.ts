// Argo CD runs `kubectl auth reconcile` on roles and bindings before it applies them.

import { object, options } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const GROUP = "rbac.authorization.k8s.io";
const rule = (resource: string, ...verbs: string[]) => ({ apiGroups: [""], resources: [resource], verbs });

function binding(
  kind: string,
  name: string,
  role: string,
  users: string[],
  metadata?: Record<string, unknown>,
) {
  const roleRef = { apiGroup: GROUP, kind: "ClusterRole", name: role };
  const subjects = users.map((user) => ({ kind: "User", name: user }));
  return object(`${GROUP}/v1`, kind, name, { roleRef, subjects }, metadata);
}

export const rbac: Theme = {
  "role-loses-a-verb-and-a-rule": ({ to }) => [
    object(`${GROUP}/v1`, "Role", "reader", {
      rules: to([rule("pods", "get", "list"), rule("secrets", "get")], [rule("pods", "get")]),
    }),
  ],
  "binding-swaps-a-subject": ({ to }) => [
    binding("RoleBinding", "team", "view", ["one", to("two", "three")]),
  ],
  "cluster-binding-changes-role": ({ name, to }) => [
    binding("ClusterRoleBinding", name, to("view", "edit"), ["one"]),
  ],
  "binding-changes-role-server-side": ({ to }) => [
    binding("RoleBinding", "team", to("view", "edit"), ["one"], options("ServerSideApply=true")),
  ],
  "binding-changes-role-by-replace": ({ to }) => [
    binding("RoleBinding", "team", to("view", "edit"), ["one"], options("Replace=true")),
  ],
};
