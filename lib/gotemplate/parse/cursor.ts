import type { Failure, FailureKind } from "../../base/failure.ts";
import { type Token, tokenize } from "./lexer.ts";
import { syntaxFailure } from "./syntax.ts";

const MAX_NESTING = 500;

/** The parser's place in a template's tokens. */
export class Cursor {
  /** Set once a function that changes maps has been named. */
  mutates = false;
  private readonly text: string;
  private readonly tokens: readonly Token[];
  private readonly endOfText: Token;
  private index = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
    this.tokens = tokenize(text);
    this.endOfText = { kind: "end", text: "", start: text.length, end: text.length, spaced: false };
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.endOfText;
  }

  take(): Token {
    return this.tokens[this.index++] ?? this.endOfText;
  }

  /** Whether a symbol or keyword comes next. */
  sees(text: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.text === text && token.kind !== "text";
  }

  skip(text: string): boolean {
    if (!this.sees(text)) return false;
    this.index++;
    return true;
  }

  expect(text: string, place: string): void {
    if (!this.skip(text)) throw this.unexpected(this.peek(), place);
  }

  nested<Result>(parse: () => Result): Result {
    if (++this.depth > MAX_NESTING) throw this.failure(this.peek(), `nesting exceeds ${MAX_NESTING} levels`);
    const result = parse();
    this.depth--;
    return result;
  }

  failure(at: { readonly start: number }, message: string, kind?: FailureKind): Failure {
    return syntaxFailure(this.text, at.start, message, kind);
  }

  unexpected(token: Token, place: string): Failure {
    return this.failure(token, `unexpected ${token.kind === "string" ? "string" : token.text} in ${place}`);
  }
}
