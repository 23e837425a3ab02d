import { syntaxErrorIn } from "../../../apply/cel/syntax/parse.ts";
import { isUnknown } from "../../../apply/difference/unknown.ts";
import { pathsOverlap } from "../../../base/field-path.ts";
import { listAt, textAt } from "../../../base/json.ts";
import type { ObjectChange, Risk } from "../cluster/cluster-change.ts";

const EXPRESSIONS = [
  ["matchConditions", "expression"],
  ["variables", "expression"],
  ["validations", "expression"],
  ["validations", "messageExpression"],
  ["auditAnnotations", "valueExpression"],
] as const;

/** The API server compiles a policy that is written, whether or not it has a binding. */
export function refusedPolicy(cause: ObjectChange): Risk[] {
  if (!cause.next || cause.resource.action === "same") return [];
  const { manifest, unknownPaths = [] } = cause.next;
  const errors = EXPRESSIONS.flatMap(([list, field]) =>
    listAt(manifest, "spec", list).flatMap((item, i) => {
      const source = textAt(item, field);
      const isOpen =
        isUnknown(source) || unknownPaths.some((path) => pathsOverlap(path, ["spec", list, `${i}`, field]));
      const error = source && !isOpen && syntaxErrorIn(source);
      return error ? `spec.${list}[${i}].${field} is not valid CEL: ${error}` : [];
    }),
  );
  if (errors.length === 0) return [];
  const message = `will be refused, since ${errors.join("; ")}`;
  const remedy = "Mend the expression. Until then the application's sync fails.";
  return [{ code: "admission-policy", severity: "error", cause, message, remedy }];
}
