import type { FaultType, Field } from "./field.ts";
import { checkKeys, LABEL_KEY, LABEL_VALUE } from "./values.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export function checkLabels(labels: Field): void {
  checkKeys(labels, LABEL_KEY);
  for (const key of labels.keys) labels.at(key).matches(LABEL_VALUE);
}

/** The labels and annotations of an object or of a template. */
export function checkLabelsAndAnnotations(metadata: Field): void {
  checkLabels(metadata.at("labels"));
  const annotations = metadata.at("annotations");
  // Unlike a label's prefix, an annotation's prefix may have capitals.
  checkKeys(annotations, { ...LABEL_KEY, accepts: (key) => LABEL_KEY.accepts(key.toLowerCase()) });
  const bytes = annotations.keys.reduce(
    (sum, key) => sum + Buffer.byteLength(key + (annotations.at(key).text ?? "")),
    0,
  );
  if (bytes > MAX_ANNOTATION_BYTES) annotations.report("must not hold more than 256 KiB");
}

export function checkSelector(selector: Field): void {
  checkLabels(selector.at("matchLabels"));
  selector.at("matchExpressions").each((term) => {
    term.at("operator").required().oneOf("In", "NotIn", "Exists", "DoesNotExist");
    checkTerm(term);
    term.at("values").each((value) => value.matches(LABEL_VALUE));
  });
}

/** What the terms of label selectors and of node selectors have in common. */
export function checkTerm(term: Field): void {
  term.at("key").required().matches(LABEL_KEY);
  const operator = term.at("operator").text;
  if (operator === "In" || operator === "NotIn") term.at("values").required();
  if (operator === "Exists" || operator === "DoesNotExist")
    term.at("values").forbidden(`with the operator ${operator}`);
}

/** Reports what keeps a workload's selector from selecting the Pods of its own template, which has these `labels`. */
export function checkSelected(labels: Field, selector: Field): void {
  const wanted = selector.at("matchLabels");
  for (const key of wanted.keys) {
    const value = wanted.at(key).textOr("");
    const type = value === undefined ? undefined : mismatchOf(labels, key, "In", [value]);
    const cause =
      type === "missing"
        ? "is missing, so the labels do not match the selector"
        : "does not match the selector";
    if (type) labels.at(key).report(cause, type);
  }
  selector.at("matchExpressions").each((term) => {
    const key = term.at("key").text;
    if (key === undefined || !term.isKnown) return;
    const values = term.at("values").items.map(({ text = "" }) => text);
    const type = mismatchOf(labels, key, term.at("operator").text, values);
    if (type) term.report("does not match the template's labels", type);
  });
}

/** Undefined if the labels meet the term, or may. */
function mismatchOf(
  labels: Field,
  key: string,
  operator: string | undefined,
  values: readonly string[],
): FaultType | undefined {
  const value = labels.at(key).textOr("");
  if (value === undefined) return undefined;
  if (!labels.keys.includes(key)) return operator === "In" || operator === "Exists" ? "missing" : undefined;
  return operator === "DoesNotExist" || operator === (values.includes(value) ? "NotIn" : "In")
    ? "invalid"
    : undefined;
}
