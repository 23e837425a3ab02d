// The variables that a policy's expressions read, but for `params` and the policy's own.

import { Mapping, Unknown, type Value } from "../../../../apply/cel/runtime/values.ts";
import { at, mapValues } from "../../../../base/json.ts";
import { splitApiVersion } from "../../../../kube/manifest.ts";
import { assigned, gap, toValue, UNNAMED_NAMESPACE } from "../requests/gaps.ts";
import type { Request, Side } from "../requests/requests.ts";
import { definitionOf } from "./lookups.ts";

export type Inputs = Readonly<Record<string, Value>>;

/** `version` is the one in which the policy asks to see the object. */
export async function inputsOf(request: Request, version: string, side: Side): Promise<Inputs> {
  const written = splitApiVersion(request.type.apiVersion);
  const objects = await request.objects();
  const common = { request: describeRequest(request, version), authorizer: new Unknown("the authorizer") };
  if (version === written.version) return { ...objects, ...common };

  const crd = request.kind.origin === "crd" ? await definitionOf(request, side) : undefined;
  const isAlike = crd !== undefined && at(crd, "spec", "conversion", "strategy") !== "Webhook";
  const apiVersion = written.group ? `${written.group}/${version}` : version;
  return { ...mapValues(objects, (object) => converted(object, apiVersion, isAlike)), ...common };
}

/** Unless the two versions are alike, only the metadata is known. */
function converted(object: Value, apiVersion: string, isAlike: boolean): Value {
  if (!(object instanceof Mapping)) return object;
  const kept = [...object.entries].filter(([key]) => isAlike || key === "kind" || key === "metadata");
  const result = new Mapping([...kept, ["apiVersion", apiVersion]]);
  if (isAlike) for (const [key, doubt] of object.doubtful) result.doubtful.set(key, doubt);
  else result.others = new Unknown(`the object as ${apiVersion} has it`);
  return result;
}

function describeRequest({ operation, type, kind, name, namespace }: Request, version: string): Value {
  const written = splitApiVersion(type.apiVersion);
  return toValue({
    uid: "",
    operation,
    kind: { ...written, version, kind: type.kind },
    resource: { ...written, version, resource: kind.plural },
    requestKind: { ...written, kind: type.kind },
    requestResource: { ...written, resource: kind.plural },
    name: name ?? assigned("metadata.name", { prefix: "", isDoubtful: true }),
    ...((namespace || kind.namespaced) && { namespace: namespace || UNNAMED_NAMESPACE }),
    userInfo: gap("request.userInfo"),
    options: gap("request.options"),
    dryRun: false,
  });
}
