// A policy's conditions and validations, for one request and one value of `params`.

import { Fault, settle, Unknown } from "../../../../apply/cel/runtime/values.ts";
import { type Json, listAt, textAt } from "../../../../base/json.ts";
import { type Evaluation, startEvaluation } from "./expressions.ts";
import type { Inputs } from "./inputs.ts";
import { type Action, failsClosed, type Policy } from "./policies.ts";

/** `rule` tells one validation from another. `message` is the API server's, as far as it is safe to show. */
export type Violation = { readonly action: Action; readonly rule: string; readonly message: string };

/** With no outcome at all, the request passes. */
export type Outcome = Violation | Unknown;

const MAX_MESSAGE_BYTES = 5 * 1024;
const MAX_QUOTED_LENGTH = 200;

export function validate(policy: Policy, action: Action, inputs: Inputs): Outcome[] {
  const sourcesIn = (list: string, field: string) =>
    listAt(policy.spec, list).map((each) => textAt(each, field) ?? "");

  function onError(evaluation: Evaluation, rule: string, { message }: Fault, as = action): Outcome[] {
    const cause = evaluation.isVerbatim(message) ? `: ${message}` : "";
    return failsClosed(policy)
      ? [{ action: as, rule, message: `expression '${quote(rule)}' resulted in error${cause}` }]
      : [];
  }

  // The server gives match conditions no Namespace.
  const matching = startEvaluation(policy, { ...inputs, namespaceObject: null });
  const conditions = sourcesIn("matchConditions", "expression").map((rule) => ({
    rule,
    result: matching.evaluate(rule),
  }));
  const isMet = settle(false, conditions, ({ result }) => result);
  if (isMet === false) return [];
  const errors = conditions.flatMap(({ rule, result }) =>
    result instanceof Fault ? onError(matching, rule, result) : [],
  );
  if (conditions.some(({ result }) => result instanceof Fault))
    return isMet instanceof Unknown && errors.length > 0 ? [isMet] : errors;

  const evaluation = startEvaluation(policy, inputs);
  const violations = listAt(policy.spec, "validations").flatMap((validation): Outcome[] => {
    const rule = textAt(validation, "expression") ?? "";
    const result = evaluation.evaluate(rule);
    if (result instanceof Fault) return onError(evaluation, rule, result);
    if (result instanceof Unknown) return [result];
    return result === true ? [] : [{ action, rule, message: messageOf(validation, evaluation) }];
  });
  // An error in an audit annotation refuses the request, whatever the binding's actions are.
  const annotations = sourcesIn("auditAnnotations", "valueExpression").flatMap((rule) => {
    const result = evaluation.evaluate(rule);
    return result instanceof Fault ? onError(evaluation, rule, result, "Deny") : [];
  });
  return unlessDoubted([...violations, ...annotations], isMet instanceof Unknown ? isMet : undefined);
}

/** If the policy may not apply, a pass is still a pass, but a violation is only a possibility. */
export function unlessDoubted(outcomes: Outcome[], doubt: Unknown | undefined): Outcome[] {
  return doubt && outcomes.length > 0 ? [doubt] : outcomes;
}

function messageOf(validation: Json, evaluation: Evaluation): string {
  const source = textAt(validation, "messageExpression");
  const result = source ? evaluation.evaluate(source) : "";
  const computed = typeof result === "string" ? result.trim() : "";
  const isUsable = !computed.includes("\n") && Buffer.byteLength(computed) <= MAX_MESSAGE_BYTES;
  return (
    (isUsable && evaluation.isVerbatim(computed) && computed) ||
    textAt(validation, "message")?.trim() ||
    `failed expression: ${quote(textAt(validation, "expression") ?? "")}`
  );
}

/** On one line. A long expression is cut between words, so that no value in it is cut. */
function quote(source: string): string {
  const line = source.replace(/\s+/g, " ").trim();
  return line.length > MAX_QUOTED_LENGTH
    ? `${line.slice(0, line.lastIndexOf(" ", MAX_QUOTED_LENGTH) + 1)}...`
    : line;
}
