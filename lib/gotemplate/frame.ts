import { invalidInput } from "../base/failure.ts";
import type { Span } from "./parse/syntax.ts";
import type { TemplateContext } from "./runtime/context.ts";
import type { Maybe } from "./runtime/values.ts";

/** The state of one rendering. */
export type Frame = {
  readonly context: TemplateContext;
  variables: Maybe[];
  output: string;
  /** How many `template` calls are under way. */
  depth: number;
  /** Set before anything that can fail, so that one `catch` can locate every error. */
  at: Span;
};

/** `piped` is the result of the pipeline's previous command. */
export type Evaluate<Result = Maybe> = (frame: Frame, dot: Maybe, piped?: Maybe) => Result;

/** For faults that are plain from the text, but that Go reports only if they are reached. */
export function failing(at: Span, message: string): Evaluate<never> {
  return (frame) => {
    frame.at = at;
    throw invalidInput(message);
  };
}
