// The gains of one role or binding, as findings.

import { groupBy } from "../../../../base/json.ts";
import { someOf } from "../../../../base/printable.ts";
import type { ClusterObject, ObjectChange, Risk } from "../../cluster/cluster-change.ts";
import { quotable } from "../../cluster/select.ts";
import { type Gain, isAdmin } from "./gains.ts";
import { isEscalation, isEverything, isOnSecrets, type Permission, reachesSecrets } from "./permissions.ts";

const EVERYONE = [
  "User system:anonymous",
  ...["unauthenticated", "authenticated", "serviceaccounts"].map((name) => `Group system:${name}`),
];

const REMEDIES = {
  "rbac-cluster-admin": "Bind a role that permits only what is needed.",
  "rbac-escalation":
    "Drop these verbs, or limit them to the roles or identities that are needed, with resourceNames.",
  "rbac-wildcard": "List the API groups, resources and verbs that are needed.",
  "rbac-secrets":
    "Limit it to the Secrets that are needed, with resourceNames, in the namespaces that need it.",
} as const;

type Code = keyof typeof REMEDIES;

export function risksOf(cause: ObjectChange, object: ClusterObject, gains: readonly Gain[]): Risk[] {
  const isBinding = object.manifest.kind.endsWith("Binding");
  // Whoever gains everything gains nothing more by another rule.
  const unlimited = new Set(
    gains.filter(({ permission }) => isEverything(permission)).map(({ grant }) => grant),
  );
  const telling = gains.filter(({ permission, grant }) => isEverything(permission) || !unlimited.has(grant));
  const codeOf = ({ permission, grant }: Gain): Code => {
    if (isBinding && grant && isEverything(permission) && isAdmin(grant)) return "rbac-cluster-admin";
    if (isEscalation(permission)) return "rbac-escalation";
    return isOnSecrets(permission) ? "rbac-secrets" : "rbac-wildcard";
  };
  return [...groupBy(telling, codeOf)].map(([code, alike]) => {
    const permissions = alike.map(({ permission }) => permission);
    const what = describeGain(code, permissions, object);
    const subjects = distinct(alike.flatMap(({ grant }) => grant?.subject ?? []));
    const who = quotable(object, ["subjects"], someOf(subjects, 3));
    const isNarrow = code === "rbac-secrets" && permissions.every(({ name }) => name !== undefined);
    const isForAll = subjects.some((subject) => EVERYONE.includes(subject));
    return {
      cause,
      code,
      severity: isNarrow ? "info" : isForAll ? "error" : "warning",
      message: isBinding
        ? `gives ${who} ${what}${describeScope(alike)}, through ${alike[0]?.grant?.role}`
        : `gains ${what}${describeScope(alike)}${who && `, for ${who}`}${describeAggregation(alike)}`,
      remedy: isNarrow ? "Check that it needs these Secrets." : REMEDIES[code],
    };
  });
}

function distinct(texts: readonly string[]): string[] {
  return [...new Set(texts)];
}

function describeGain(code: Code, permissions: readonly Permission[], object: ClusterObject): string {
  if (code === "rbac-secrets") return describeSecrets(permissions, object);
  if (code !== "rbac-escalation") return describeWildcards(permissions);
  const phrases = [...groupBy(permissions, ({ group }) => group).values()].map(
    (alike) => `${describeVerbs(alike)} on ${distinct(alike.map(({ resource }) => resource)).join(", ")}`,
  );
  return `a way to other permissions (${phrases.join("; ")})`;
}

function describeVerbs(permissions: readonly Permission[]): string {
  const verbs = distinct(permissions.map(({ verb }) => verb));
  return verbs.includes("*") ? "every verb" : someOf(verbs, 8);
}

function describeSecrets(permissions: readonly Permission[], object: ClusterObject): string {
  const unnamed = permissions.filter(({ name }) => name === undefined);
  if (unnamed.length > 0) return `access to Secrets (${describeVerbs(unnamed)})`;
  const names = distinct(permissions.flatMap(({ name }) => name ?? []));
  const noun = names.length === 1 ? "Secret" : "Secrets";
  return `access to the ${noun} ${quotable(object, ["rules"], someOf(names, 3))} (${describeVerbs(permissions)})`;
}

/** As in `a wildcard (every verb on deployments.apps)`. */
function describeWildcards(permissions: readonly Permission[]): string {
  if (permissions.some(isEverything)) return "every verb on every resource";
  const targets = [...groupBy(permissions, describeTarget)];
  const phrases = [...groupBy(targets, ([, alike]) => describeVerbs(alike))].map(
    ([verbs, alike]) =>
      `${verbs} on ${someOf(
        alike.map(([target]) => target),
        3,
      )}`,
  );
  const more = phrases.length > 2 ? ["and more"] : [];
  const secrets = permissions.some(reachesSecrets) ? ["Secrets included"] : [];
  return `a wildcard (${[...phrases.slice(0, 2), ...more, ...secrets].join("; ")})`;
}

function describeTarget({ group, resource, isUrl }: Permission): string {
  if (isUrl) return "every non-resource URL";
  if (resource === "*")
    return group === "*" ? "every resource" : `every resource of ${group || "the core group"}`;
  return group === "*" ? `${resource} of every group` : [resource, group].filter(Boolean).join(".");
}

function describeScope(gains: readonly Gain[]): string {
  const grants = gains.flatMap(({ grant }) => grant ?? []);
  if (grants.length === 0) return "";
  if (grants.some(({ namespace }) => namespace === undefined)) return " across the cluster";
  const namespaces = distinct(grants.flatMap(({ namespace }) => namespace || []));
  return namespaces.length > 0
    ? ` in namespace${namespaces.length > 1 ? "s" : ""} ${someOf(namespaces, 3)}`
    : "";
}

function describeAggregation(gains: readonly Gain[]): string {
  const aggregators = distinct(gains.flatMap(({ aggregator }) => aggregator ?? []));
  return aggregators.length > 0 ? `, and is aggregated into ${someOf(aggregators, 3)}` : "";
}
