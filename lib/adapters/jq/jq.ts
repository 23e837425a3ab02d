import { Failure } from "../../base/failure.ts";
import type { PointerPath } from "../../base/field-path.ts";
import type { Jq } from "../../base/jq.ts";
import { isList, type Json, stringifyJson } from "../../base/json.ts";
import { createWasmThread, type ThreadFault } from "../wasm-thread.ts";
import { existingPaths } from "./jq-paths.ts";

// The same limit as Argo CD's. The runs of one call share it. Each run adds time back, so many quick runs do not time out.
const LIMIT_MILLISECONDS = 1000;
const EARNED_MILLISECONDS = 200;

const MAX_EXPRESSIONS = 100;
const MAX_EXPRESSION_LENGTH = 8192;

// A run has about 10 ms of overhead, but jq-wasm's time is quadratic in the output. So use batches of moderate size.
const BATCH_VALUES = 50;
const BATCH_LENGTH = 100_000;

type JqRequest = { readonly program: string; readonly input: string };
type JqRun =
  | { readonly kind: "ran"; readonly output: string; readonly milliseconds: number }
  | { readonly kind: "refused"; readonly stderr: string }
  | ThreadFault;

type Batch = { readonly start: number; readonly texts: string[]; length: number };

/** Evaluates the `jqPathExpressions` of `ignoreDifferences`. Nothing is loaded until one is needed. */
export function createJq(): Jq {
  // The build puts this file beside the bundle.
  const run = createWasmThread<JqRequest, JqRun>(new URL("./jq-thread.cjs", import.meta.url));
  return {
    async selectPaths(expressions, values) {
      const distinct = checked(expressions);
      const batches = distinct.length > 0 ? inBatches(values) : [];
      const found = values.map(() => new Map<string, PointerPath>());
      let left = LIMIT_MILLISECONDS;

      for (const expression of distinct) {
        for (const { start, texts } of batches) {
          const result = await run({ program: programFor(expression), input: `[${texts.join(",")}]` }, left);
          if (result.kind !== "ran") throw failure(expression, causeOf(result));
          left = Math.min(Math.max(left - result.milliseconds, 0) + EARNED_MILLISECONDS, LIMIT_MILLISECONDS);
          for (const [i, paths] of readOutput(result.output).slice(0, texts.length).entries()) {
            for (const path of paths.flatMap((steps) => existingPaths(values[start + i] ?? null, steps)))
              found[start + i]?.set(JSON.stringify(path), path);
          }
        }
      }
      return found.map((paths) => [...paths.values()]);
    },
  };
}

function checked(expressions: readonly string[]): string[] {
  const distinct = [...new Set(expressions)];
  if (distinct.length > MAX_EXPRESSIONS)
    throw new Failure("invalid-spec", `more than ${MAX_EXPRESSIONS} jq expressions apply to one object`);
  const long = distinct.find(({ length }) => length > MAX_EXPRESSION_LENGTH);
  if (long) throw failure(long, `is longer than ${MAX_EXPRESSION_LENGTH} characters`);
  return distinct;
}

/** Returns at least one batch, so that expressions are compiled even without values. */
function inBatches(values: readonly Json[]): Batch[] {
  let batch: Batch = { start: 0, texts: [], length: 0 };
  const batches = [batch];
  for (const [index, value] of values.entries()) {
    if (batch.texts.length >= BATCH_VALUES || batch.length >= BATCH_LENGTH) {
      batch = { start: index, texts: [], length: 0 };
      batches.push(batch);
    }
    const text = stringifyJson(value);
    batch.texts.push(text);
    batch.length += text.length;
  }
  return batches;
}

/** The program prints a line before it reads any value. So if a run printed nothing, its stderr cannot quote a value. */
function programFor(expression: string): string {
  return `0, (.[] | try [path(${expression})] catch [])`;
}

/** The paths for each value. The output is not trusted: an expression can close our brackets and print anything. */
function readOutput(output: string): (readonly Json[])[][] {
  return output
    .split("\n")
    .slice(1)
    .map((line) => {
      try {
        const paths: Json = JSON.parse(line);
        return isList(paths) ? paths.filter(isList) : [];
      } catch {
        return [];
      }
    });
}

function causeOf(result: Exclude<JqRun, { kind: "ran" }>): string {
  if (result.kind === "late") return `did not end within ${LIMIT_MILLISECONDS / 1000} s`;
  if (result.kind === "exhausted") return "ran out of memory";
  const reason = /^jq: error: (.+?)(?:, expecting .*?)?(?: \(Unix shell.*?)? at <top-level>/.exec(
    result.stderr,
  );
  return `does not compile${reason ? `: ${reason[1]}` : ""}`;
}

function failure(expression: string, cause: string): Failure {
  const excerpt = expression.length > 200 ? `${expression.slice(0, 200)}...` : expression;
  return new Failure("invalid-spec", `the jq expression ${JSON.stringify(excerpt)} ${cause}`);
}
