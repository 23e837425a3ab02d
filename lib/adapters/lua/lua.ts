import { isList, isObject, type Json } from "../../base/json.ts";
import type { Lua, LuaResult } from "../../base/lua.ts";
import { createWasmThread } from "../wasm-thread.ts";
import { SANDBOX } from "./sandbox.ts";

/** The instruction limit stops a loop much sooner. This one stops a slow library call, such as a pattern match. */
const LIMIT_MILLISECONDS = 2000;

type ThreadAnswer = { readonly kind: "ran" | "refused"; readonly output: string };

/** Runs health checks. Nothing is loaded until one is needed. */
export function createLua(): Lua {
  // The build puts this file beside the bundle.
  const run = createWasmThread<string, ThreadAnswer>(new URL("./lua-thread.cjs", import.meta.url));
  return {
    async run({ script, useOpenLibs, object, now }) {
      const values = [withoutUnknownEscapes(script), useOpenLibs, object, Math.floor(now / 1000)];
      const answer = await run(`return (${SANDBOX})(${values.map(literal)})`, LIMIT_MILLISECONDS);
      if (answer.kind === "late") return { kind: "exhausted", limit: "time" };
      // The sandbox catches a script's errors. So a refusal means that the object is too deep for Lua's parser.
      return answer.kind === "ran" ? readOutput(answer.output) : { kind: "exhausted", limit: "memory" };
    },
  };
}

function readOutput(output: string): LuaResult {
  const [kind, status = "", ...lines] = output.split("\n");
  const message = lines.join("\n");
  if (kind === "returned") return { kind, status, message };
  return kind === "failed" || kind === "not-compiled"
    ? { kind, message }
    : { kind: "exhausted", limit: "instructions" };
}

/** A value as Lua source. As in Argo CD, a null leaves no gap in a list. */
function literal(value: Json): string {
  if (isList(value)) return `{${value.filter((item) => item !== null).map(literal)}}`;
  if (isObject(value))
    return `{${Object.entries(value).map(([key, field]) => `[${literal(key)}]=${literal(field)}`)}}`;
  if (typeof value !== "string") return `${value ?? "nil"}`;
  const asDigits = (character: string) => `\\${`${character.charCodeAt(0)}`.padStart(3, "0")}`;
  return `"${value.replace(/["\\\n\r\0]/g, asDigits)}"`;
}

/** A long string or long comment, a line comment, or a quoted string. */
const TEXT_OR_COMMENT = /(?:--)?\[(=*)\[.*?(?:\]\1\]|$)|--[^\n]*|(["'])(?:\\.|(?!\2)[^\\\n])*\2?/gs;

/** Lua 5.1 reads an unknown escape such as `"\."` as the bare character. Lua 5.2 would refuse the script. */
function withoutUnknownEscapes(script: string): string {
  return script.replace(TEXT_OR_COMMENT, (token, _level, quote?: string) =>
    quote
      ? token.replace(/\\(.)/gs, (pair, next: string) => (/[abfnrtv\\"'\d\n\r]/.test(next) ? pair : next))
      : token,
  );
}
