import { Failure, invalidInput } from "../base/failure.ts";
import type { JsonObject } from "../base/json.ts";
import type { Frame } from "./calls.ts";
import { parseTemplate } from "./parse/parser.ts";
import { position, type Span } from "./parse/syntax.ts";
import { MissingKeyFailure, type TemplateContext } from "./runtime/context.ts";
import { wellFormed } from "./runtime/utf8.ts";
import { deepCopy } from "./runtime/values.ts";
import { compileProgram, type Run } from "./statements.ts";

const START: Span = { start: 0, end: 0 };
const MAX_QUOTED_LENGTH = 80;

/** Parses a Go template once. Parsing and rendering throw only Failures that start with `line:column: `. */
export function compileGoTemplate(text: string): (data: JsonObject, context: TemplateContext) => string {
  const { run, mutates } = compile(text);
  return (data, context) => {
    const frame: Frame = { context, variables: [data], output: "", depth: 0, at: START };
    try {
      // Rows share their data, so a template that can mutate maps gets a copy.
      if (mutates) frame.variables[0] = deepCopy(data, context);
      run(frame, frame.variables[0]);
      return wellFormed(frame.output);
    } catch (error) {
      throw located(error, text, frame.at);
    }
  };
}

function compile(text: string): { run: Run; mutates: boolean } {
  try {
    const program = parseTemplate(text);
    return { run: compileProgram(program), mutates: program.mutates };
  } catch (error) {
    throw error instanceof Failure ? error : located(error, text, START);
  }
}

function located(error: unknown, text: string, { start, end }: Span): Failure {
  const shown = text.slice(start, Math.min(end, start + MAX_QUOTED_LENGTH)).replace(/\s*\n\s*/g, " ");
  const expression = shown && `at <${shown}${end - start > MAX_QUOTED_LENGTH ? "..." : ""}>: `;
  const place = `${position(text, start)}: ${expression}`;
  if (error instanceof MissingKeyFailure) return new MissingKeyFailure(place + error.message);
  if (error instanceof Failure) return new Failure(error.kind, place + error.message);
  // Node's limits on the stack and on string size are a backstop behind the budget.
  if (error instanceof RangeError) return invalidInput(`${place}too deeply nested or too large`);
  return new Failure("invalid-input", `${place}internal error in the template engine`, { cause: error });
}
