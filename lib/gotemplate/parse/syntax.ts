import { Failure, type FailureKind } from "../../base/failure.ts";
import { countLines } from "../../kube/yaml/text.ts";
import type { GoFunction, Value } from "../runtime/values.ts";

/** A stretch of the template's text. */
export type Span = { readonly start: number; readonly end: number };

/** Where a variable is kept. `$` is 0. */
export type Slot = number;

/** Go lets some uses of an undeclared variable parse, and fails only if they run. */
export const UNDECLARED: Slot = -1;

export type Operand = Span &
  (
    | { readonly kind: "dot" }
    | { readonly kind: "and" }
    | { readonly kind: "or" }
    /** `value` is undefined for an integer that only a float parameter can take. */
    | { readonly kind: "constant"; readonly value: Value | undefined; readonly float?: number }
    | { readonly kind: "variable"; readonly slot: Slot }
    | { readonly kind: "function"; readonly name: string; readonly definition: GoFunction }
    | { readonly kind: "fields"; readonly of: Operand; readonly names: readonly string[] }
    | { readonly kind: "group"; readonly pipeline: Pipeline }
  );

export type Command = Span & { readonly head: Operand; readonly args: readonly Operand[] };

export type Pipeline = Span & {
  readonly targets: readonly Slot[];
  readonly commands: readonly Command[];
};

export type Control = {
  readonly kind: "if" | "with" | "range";
  readonly pipeline: Pipeline;
  readonly body: readonly Statement[];
  readonly otherwise: readonly Statement[];
};

export type Statement =
  | Control
  | (Span & { readonly kind: "text"; readonly text: string })
  | { readonly kind: "action"; readonly pipeline: Pipeline }
  | { readonly kind: "break" | "continue" }
  | (Span & { readonly kind: "template"; readonly name: string; readonly pipeline: Pipeline | undefined });

export type Program = {
  readonly main: readonly Statement[];
  readonly definitions: ReadonlyMap<string, readonly Statement[]>;
  /** Whether it calls a function that changes a map in place. */
  readonly mutates: boolean;
};

/** `line:column`, both counted from 1. */
export function position(text: string, offset: number): string {
  const lineStart = text.slice(0, offset).lastIndexOf("\n") + 1;
  return `${countLines(text, offset) + 1}:${offset - lineStart + 1}`;
}

export function syntaxFailure(
  text: string,
  offset: number,
  message: string,
  kind: FailureKind = "invalid-input",
): Failure {
  return new Failure(kind, `${position(text, offset)}: ${message}`);
}
