import { spendSteps } from "../runtime/context.ts";
import { type Functions, fixed } from "../runtime/signature.ts";
import { isAscii, wellFormed } from "../runtime/utf8.ts";

/** Go maps one character to one, without context: `ß` has no capital, and a last sigma is like any other. */
function mapCharacters(text: string, change: (character: string) => string): string {
  return wellFormed(text).replace(/./gsu, (character) => {
    const changed = change(character);
    return changed.length === character.length ? changed : character;
  });
}

function upper(text: string): string {
  return isAscii(text) ? text.toUpperCase() : mapCharacters(text, (character) => character.toUpperCase());
}

function lower(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return mapCharacters(text, (character) => (character === "\u0130" ? "i" : character.toLowerCase()));
}

/** Drops one connector before each word but the first. A run of capitals at its start becomes one. */
function pascalCase(text: string): string {
  let isFirst = true;
  const joined = text.replace(
    /([-_\s]?)(\p{Lu}+|[^-_\s])([^-_\s]*)/gu,
    (_, connector: string, head: string, tail: string) => {
      const kept = isFirst ? connector : "";
      isFirst = false;
      return kept + lower(head).replace(/./u, () => upper([...head][0] ?? "")) + tail;
    },
  );
  // Sprig repeats the last connector of a text that has no word.
  return isFirst ? text + text.slice(-1) : joined;
}

let wordPattern: RegExp | undefined;

/** Digits join the word before them, unless small letters follow: `http2` and `http_2xx`. */
function compileWordPattern(): RegExp {
  const letter = String.raw`(?![\u3400-\u4d85\u4e00-\u9fcc\u{20000}-\u{2b81d}])\p{L}`;
  const small = String.raw`(?:(?!\p{Lu})${letter})`;
  const symbols = String.raw`(?:(?!${letter})[^\s\p{N}\p{P}])+`;
  const word = String.raw`(?:\p{Lu}+(?!${small})|\p{Lu}?${small}+|${symbols})(?:\p{N}+(?!\p{N}|${small}))?`;
  return new RegExp(String.raw`([-_\s]+)|(\p{P}+)|${word}|\p{N}(?:\p{N}|${small})*`, "gu");
}

function joinWords(text: string, connector: string): string {
  wordPattern ??= compileWordPattern();
  let followsWord = false;
  return text.replace(wordPattern, (part, connectors?: string, punctuation?: string) => {
    const gap = followsWord ? connector : "";
    followsWord = !connectors && !punctuation;
    return connectors ? connector.repeat(part.length) : (punctuation ?? gap + lower(part));
  });
}

/** These look at one character at a time, which costs more than a plain pass. */
function perCharacter(change: (text: string) => string) {
  return fixed(["string"], (text, context) => {
    spendSteps(context, text.length);
    return change(wellFormed(text));
  });
}

export const letterCaseFunctions: Functions = {
  upper: fixed(["string"], upper),
  lower: fixed(["string"], lower),
  // A word starts after white space, or after any ASCII character but a letter, digit or underscore.
  title: perCharacter((text) => text.replace(/(?<=^|[^\w\x80-\u{10ffff}]|\p{White_Space})./gsu, upper)),
  untitle: perCharacter((text) => text.replace(/(?<!\P{White_Space})./gsu, lower)),
  swapcase: perCharacter((text) =>
    text.replace(/./gsu, (character) =>
      lower(character) === character ? upper(character) : lower(character),
    ),
  ),
  camelcase: perCharacter(pascalCase),
  snakecase: perCharacter((text) => joinWords(text, "_")),
  kebabcase: perCharacter((text) => joinWords(text, "-")),
};
