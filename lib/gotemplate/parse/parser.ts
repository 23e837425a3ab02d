import { Cursor } from "./cursor.ts";
import { parsePipeline, parseString } from "./parse-pipeline.ts";
import { innerScope, mentionVariable, type Scope, templateScope } from "./scope.ts";
import type { Control, Program, Statement } from "./syntax.ts";

type Definitions = Map<string, readonly Statement[]>;
type Parser = { readonly cursor: Cursor; readonly definitions: Definitions };

export function parseTemplate(text: string): Program {
  const cursor = new Cursor(text);
  const parser: Parser = { cursor, definitions: new Map() };
  const scope = templateScope();
  const main: Statement[] = [];
  while (cursor.peek().kind !== "end") {
    if (opens(cursor, "define")) {
      cursor.skip("{{");
      cursor.skip("define");
      const name = parseName(cursor, "define");
      cursor.expect("}}", "define");
      parseDefinition(parser, name);
    } else {
      main.push(parseStatement(parser, scope));
    }
  }
  return { main, definitions: parser.definitions, mutates: cursor.mutates };
}

function opens(cursor: Cursor, keyword: string): boolean {
  return cursor.sees("{{") && cursor.sees(keyword, 1);
}

/** Reads statements up to an `else` or `end`, and stops at that word. */
function parseBody(parser: Parser, scope: Scope): Statement[] {
  const { cursor } = parser;
  const body: Statement[] = [];
  while (!opens(cursor, "end") && !opens(cursor, "else")) {
    if (cursor.peek().kind === "end") throw cursor.failure(cursor.peek(), "unexpected EOF: missing {{end}}");
    body.push(parseStatement(parser, scope));
  }
  cursor.skip("{{");
  return body;
}

function parseEnd(cursor: Cursor, place: string): void {
  cursor.expect("end", place);
  cursor.expect("}}", "end");
}

function parseStatement(parser: Parser, scope: Scope): Statement {
  const { cursor } = parser;
  const first = cursor.take();
  if (first.kind === "text") return { kind: "text", start: first.start, end: first.start, text: first.text };
  const token = cursor.peek();
  const keyword = token.text;
  switch (keyword) {
    case "if":
    case "with":
    case "range":
      return cursor.nested(() => parseControl(parser, scope, keyword));
    case "break":
    case "continue":
      if (!scope.inLoop) throw cursor.failure(token, `{{${keyword}}} outside {{range}}`);
      cursor.skip(keyword);
      cursor.expect("}}", keyword);
      return { kind: keyword };
    case "template":
    case "block": {
      cursor.skip(keyword);
      const name = parseName(cursor, keyword);
      const { end } = cursor.peek(-1);
      const bare = keyword === "template" && cursor.skip("}}");
      const pipeline = bare ? undefined : parsePipeline(cursor, scope, keyword);
      if (keyword === "block") cursor.nested(() => parseDefinition(parser, name));
      return { kind: "template", start: token.start, end, name, pipeline };
    }
    default:
      return { kind: "action", pipeline: parsePipeline(cursor, scope, "command") };
  }
}

function parseControl(parser: Parser, outer: Scope, kind: Control["kind"]): Control {
  const { cursor } = parser;
  cursor.skip(kind);
  const scope = innerScope(outer);
  const pipeline = parsePipeline(cursor, scope, kind);
  const bodyScope = innerScope(scope, scope.inLoop || kind === "range");
  const body = parseBody(parser, bodyScope);
  let otherwise: Statement[] = [];
  if (cursor.skip("else")) {
    for (const name of bodyScope.slots.keys()) mentionVariable(scope, name);
    if (kind !== "range" && cursor.sees(kind)) {
      // In `else if` and `else with`, the inner control consumes the shared `end`.
      return { kind, pipeline, body, otherwise: [cursor.nested(() => parseControl(parser, scope, kind))] };
    }
    cursor.expect("}}", "else");
    otherwise = parseBody(parser, scope);
  }
  parseEnd(cursor, kind);
  return { kind, pipeline, body, otherwise };
}

function parseName(cursor: Cursor, place: string): string {
  const token = cursor.take();
  if (token.kind !== "string") throw cursor.unexpected(token, place);
  return parseString(cursor, token);
}

/** A blank definition is overridden by any other definition of the same name. */
function parseDefinition(parser: Parser, name: string): void {
  const { cursor, definitions } = parser;
  const opening = cursor.peek(-1);
  const body = parseBody(parser, templateScope());
  parseEnd(cursor, "define");
  if (isBlank(definitions.get(name) ?? [])) definitions.set(name, body);
  else if (!isBlank(body)) throw cursor.failure(opening, `multiple definition of template "${name}"`);
}

function isBlank(body: readonly Statement[]): boolean {
  return body.every((statement) => statement.kind === "text" && statement.text.trim() === "");
}
