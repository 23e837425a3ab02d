// Whether a request is among a policy's `matchConstraints`, or a binding's `matchResources`.

import { access } from "../../../../apply/cel/runtime/access.ts";
import { Mapping, type Result, settle, Unknown, type Value } from "../../../../apply/cel/runtime/values.ts";
import { unlessFailing } from "../../../../base/failure.ts";
import { at, type Json, listAt } from "../../../../base/json.ts";
import { splitApiVersion } from "../../../../kube/manifest.ts";
import { selects, toSelector } from "../../../../kube/selector.ts";
import type { Request, Side } from "../requests/requests.ts";
import { namespaceOf, servedVersions } from "./lookups.ts";
import { ADMISSION } from "./policies.ts";

/** `version` is the one that the rules name, in which the policy sees the object. `doubt` is set if it may not match. */
export type Match = { readonly version: string; readonly doubt?: Unknown };

/** No policy applies to these, so that none can lock itself in. */
const EXEMPT = ["validating", "mutating"].flatMap((type) => [
  `${type}admissionpolicies`,
  `${type}admissionpolicybindings`,
]);

const lists = (rule: Json, field: string, value: string) =>
  listAt(rule, field).some((each) => each === "*" || each === value);

/** `pods/*` covers pods too. A sync writes no subresource. */
export function namesResource(rule: Json, group: string, plural: string): boolean {
  const spellings: readonly Json[] = ["*", "*/*", plural, `${plural}/*`];
  return (
    lists(rule, "apiGroups", group) && listAt(rule, "resources").some((each) => spellings.includes(each))
  );
}

function coversButForVersion(rule: Json, { operation, type, kind, name }: Request): boolean {
  const names = listAt(rule, "resourceNames");
  return (
    lists(rule, "operations", operation) &&
    namesResource(rule, splitApiVersion(type.apiVersion).group, kind.plural) &&
    (kind.isGuessed || at(rule, "scope") !== (kind.namespaced ? "Cluster" : "Namespaced")) &&
    (names.length === 0 || names.includes(name ?? null))
  );
}

async function matchRules(
  criteria: Json,
  field: string,
  request: Request,
  side: Side,
): Promise<Match | undefined> {
  const { version } = splitApiVersion(request.type.apiVersion);
  const rules = listAt(criteria, field).filter((rule) => coversButForVersion(rule, request));
  const exact = rules.filter((rule) => lists(rule, "apiVersions", version));
  if (exact.some((rule) => !request.kind.isGuessed || (at(rule, "scope") ?? "*") === "*")) return { version };
  if (exact.length > 0)
    return { version, doubt: new Unknown(`the scope of ${request.type.kind}, whose CRD Git does not hold`) };
  if (rules.length === 0 || at(criteria, "matchPolicy") === "Exact") return undefined;
  const served = await servedVersions(request, side);
  if (served instanceof Unknown) return { version, doubt: served };
  const other = rules.flatMap((rule) => served.filter((each) => lists(rule, "apiVersions", each)))[0];
  return other === undefined ? undefined : { version: other };
}

/** Without `resourceRules`, the criteria cover every resource. */
export async function match(criteria: Json, request: Request, side: Side): Promise<Match | undefined> {
  const { group, version } = splitApiVersion(request.type.apiVersion);
  if (group === ADMISSION && EXEMPT.includes(request.kind.plural)) return undefined;
  const hasRules = listAt(criteria, "resourceRules").length > 0;
  const included: Match | undefined = hasRules
    ? await matchRules(criteria, "resourceRules", request, side)
    : { version };
  if (!included) return undefined;
  const excluded = await matchRules(criteria, "excludeResourceRules", request, side);
  if (excluded && !excluded.doubt) return undefined;

  const byObject = await selectsObject(at(criteria, "objectSelector"), request);
  if (byObject === false) return undefined;
  const byNamespace = await selectsNamespace(at(criteria, "namespaceSelector"), request, side);
  if (byNamespace === false) return undefined;
  const doubt = [included.doubt, excluded?.doubt, byObject, byNamespace].find(
    (each) => each instanceof Unknown,
  );
  return { version: included.version, doubt };
}

export function isEmptySelector(selector: Json | undefined): boolean {
  return unlessFailing(() => toSelector(selector, "labels"))?.length === 0;
}

async function selectsObject(selector: Json | undefined, request: Request): Promise<Result> {
  if (isEmptySelector(selector)) return true;
  const { object, oldObject } = await request.objects();
  return settle(true, [object, oldObject], (each) => each !== null && selectsValue(selector, each));
}

/** A Namespace goes by its own labels, and any other cluster-scoped object always matches. */
async function selectsNamespace(selector: Json | undefined, request: Request, side: Side): Promise<Result> {
  if (isEmptySelector(selector)) return true;
  if (request.kind.namespaced) return selectsValue(selector, await namespaceOf(request, side));
  if (request.namespace === "") return true;
  const { object, oldObject } = await request.objects();
  return selectsValue(selector, object ?? oldObject);
}

/** An invalid selector matches nothing, since the server does not take the policy that has it. */
function selectsValue(written: Json | undefined, object: Value): Result {
  const selector = unlessFailing(() => toSelector(written, "labels"));
  if (!selector) return false;
  const labels = access(access(object, "metadata", false), "labels", false);
  if (labels instanceof Unknown) return labels;
  const known = labels instanceof Mapping ? labels : new Mapping();
  return settle(false, selector, (term) => {
    const value = known.entries.get(term.key) ?? known.has(term.key);
    if (!(value instanceof Unknown))
      return selects([term], typeof value === "string" ? { [term.key]: value } : {});
    return term.values.length === 0 && known.entries.has(term.key) ? term.operator === "Exists" : value;
  });
}
