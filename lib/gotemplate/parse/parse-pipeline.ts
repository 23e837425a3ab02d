import { own } from "../../base/json.ts";
import { FUNCTIONS, LEFT_OUT } from "../functions/library.ts";
import { Complex } from "../runtime/floats.ts";
import { fitsInt64, parseCharacter, parseFloat64, parseInteger, unquote } from "../runtime/literals.ts";
import type { Value } from "../runtime/values.ts";
import type { Cursor } from "./cursor.ts";
import type { Token } from "./lexer.ts";
import { declareVariable, findVariable, mentionVariable, type Scope } from "./scope.ts";
import type { Command, Operand, Pipeline } from "./syntax.ts";

const NAMED_CONSTANTS = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["nil", null],
]);
const KEYWORDS = new Set("block break continue define else end if range template with".split(" "));

/** Reads a pipeline and the `closer` after it. `place` is what holds it: "range" allows two variables. */
export function parsePipeline(cursor: Cursor, scope: Scope, place: string, closer = "}}"): Pipeline {
  const { start } = cursor.peek();
  const names = parseTargets(cursor, place);
  const declares = names.length > 0 && cursor.take().text === ":=";
  const existing = names.map((name) => mentionVariable(scope, name));

  const commands: Command[] = [];
  while (!cursor.sees(closer)) {
    const command = parseCommand(cursor, scope);
    if (commands.length > 0 && (command.head.kind === "constant" || command.head.kind === "dot")) {
      throw cursor.failure(command, `non executable command in pipeline stage ${commands.length + 1}`);
    }
    commands.push(command);
    if (!cursor.skip("|")) break;
  }
  const last = commands.at(-1);
  if (!last) throw cursor.failure(cursor.peek(), `missing value for ${place}`);
  cursor.expect(closer, place);
  const targets = declares ? names.map((name) => declareVariable(scope, name)) : existing;
  return { start, end: last.end, targets, commands };
}

/** Reads the variables before `:=` or `=`, and stops at that sign. */
function parseTargets(cursor: Cursor, place: string): string[] {
  const assigns = (ahead: number) => cursor.sees(":=", ahead) || cursor.sees("=", ahead);
  if (cursor.peek().kind !== "variable") return [];
  if (assigns(1)) return [cursor.take().text];
  if (!cursor.sees(",", 1)) return [];
  if (place !== "range" || cursor.peek(2).kind !== "variable" || !assigns(3)) {
    throw cursor.failure(cursor.peek(), "only range takes a list of variables, and at most two");
  }
  const first = cursor.take().text;
  cursor.skip(",");
  return [first, cursor.take().text];
}

function parseCommand(cursor: Cursor, scope: Scope): Command {
  const head = parseOperand(cursor, scope);
  const args: Operand[] = [];
  while (!cursor.sees("|") && !cursor.sees("}}") && !cursor.sees(")")) {
    if (!cursor.peek().spaced) throw cursor.unexpected(cursor.peek(), "operand");
    args.push(parseOperand(cursor, scope));
  }
  return { start: head.start, end: (args.at(-1) ?? head).end, head, args };
}

function parseOperand(cursor: Cursor, scope: Scope): Operand {
  const { kind, start } = cursor.peek();
  const names = kind === "field" ? [cursor.take().text.slice(1)] : [];
  const of: Operand = kind === "field" ? { kind: "dot", start, end: start } : parseTerm(cursor, scope);
  while (cursor.peek().kind === "field" && !cursor.peek().spaced) {
    if (names.length === 0 && (of.kind === "constant" || of.kind === "dot")) {
      throw cursor.unexpected(cursor.peek(), "operand");
    }
    names.push(cursor.take().text.slice(1));
  }
  return names.length === 0 ? of : { kind: "fields", start, end: cursor.peek(-1).end, of, names };
}

function parseTerm(cursor: Cursor, scope: Scope): Operand {
  const token = cursor.take();
  const { start, end, text } = token;
  if (token.kind === "word") return parseWord(cursor, token);
  if (token.kind === "number" || token.kind === "character") return parseNumber(cursor, token);
  if (token.kind === "string") return { kind: "constant", start, end, value: parseString(cursor, token) };
  if (token.kind === "variable") {
    const slot = findVariable(scope, text);
    if (slot === undefined) throw cursor.failure(token, `undefined variable "${text}"`);
    return { kind: "variable", start, end, slot };
  }
  if (text === ".") return { kind: "dot", start, end };
  if (text !== "(") throw cursor.unexpected(token, "command");
  const pipeline = cursor.nested(() => parsePipeline(cursor, scope, "parenthesized pipeline", ")"));
  return { kind: "group", start, end: cursor.peek(-1).end, pipeline };
}

function parseWord(cursor: Cursor, token: Token): Operand {
  const { start, end, text: name } = token;
  if (NAMED_CONSTANTS.has(name)) return { kind: "constant", start, end, value: NAMED_CONSTANTS.get(name) };
  if (name === "and" || name === "or") return { kind: name, start, end };
  if (KEYWORDS.has(name)) throw cursor.unexpected(token, "command");
  if (LEFT_OUT.includes(name)) {
    const reason = "Sprig's key, certificate and password-hash functions are left out";
    throw cursor.failure(token, `function "${name}" is not supported: ${reason}`, "unsupported");
  }
  const definition = own(FUNCTIONS, name);
  if (!definition) throw cursor.failure(token, `function "${name}" not defined`);
  if (definition.mutates) cursor.mutates = true;
  return { kind: "function", start, end, name, definition };
}

export function parseString(cursor: Cursor, token: Token): string {
  const value = unquote(token.text);
  if (value === undefined) throw cursor.failure(token, "invalid escape in quoted string");
  return value;
}

function parseNumber(cursor: Cursor, token: Token): Operand {
  const { start, end, text } = token;
  const code = token.kind === "character" ? parseCharacter(text) : undefined;
  const integer = code === undefined ? parseInteger(text) : BigInt(code);
  if (integer !== undefined && (fitsInt64(integer) || BigInt.asUintN(64, integer) === integer)) {
    return {
      kind: "constant",
      start,
      end,
      value: fitsInt64(integer) ? integer : undefined,
      float: Number(integer),
    };
  }
  const float = /[.ep]/i.test(text) ? parseFloat64(text) : undefined;
  if (float !== undefined) return { kind: "constant", start, end, value: float, float };

  const parts = text.endsWith("i") ? text.slice(0, -1).split(/(?<=[^ep])(?=[-+])/i) : [];
  const [imaginary, real] = [parts.pop() ?? "", parts.pop() ?? "0"].map(parseFloat64);
  if (real !== undefined && imaginary !== undefined) {
    return { kind: "constant", start, end, value: new Complex(real, imaginary) };
  }
  throw cursor.failure(
    token,
    `${integer === undefined ? "malformed constant" : "integer overflow"}: ${text}`,
  );
}
