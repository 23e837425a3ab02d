// Arithmetic, order, conversions, times and most string functions are those of @bufbuild/cel, one call at a time. It
// cannot run whole expressions, because it has neither unknowns nor optionals, and no way to add a type.

import { type CelValue, celEnv, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { remember } from "../../../base/concurrency.ts";
import type { Literal } from "../syntax/tokens.ts";
import { Fault, Native, type Result, type Value } from "./values.ts";

const ENVIRONMENT = celEnv({ funcs: strings });
const PARAMETERS = ["a", "b", "c"];

const programs = new Map<string, ReturnType<typeof plan>>();

export function isStandard(name: string): boolean {
  return ENVIRONMENT.funcs.find(name.replace(/^\./, "")) !== undefined;
}

/** For scalars only. A method's name starts with a dot, and its target is the first argument. Undefined if no overload fits. */
export function callStandard(name: string, args: readonly Value[]): Result | undefined {
  const natives = args.map(toNative).filter((each) => each !== undefined);
  if (natives.length < args.length || args.length > PARAMETERS.length || !isStandard(name)) return undefined;
  const source = spell(name, PARAMETERS.slice(0, args.length));
  const program = remember(programs, source, () => plan(ENVIRONMENT, parse(source)));
  const result = program(Object.fromEntries(natives.map((value, i) => [PARAMETERS[i], value])));
  if (!isCelError(result)) return isScalar(result) ? result : new Native(result);
  // The library's messages quote the arguments, which may be secret.
  const bare = name.replace(/^\.|_/g, "");
  return /no matching overload/.test(result.message)
    ? undefined
    : new Fault(`${bare} cannot take these values`);
}

/** `a + b`, `int(a)` or `a.contains(b)`. */
function spell(name: string, [first, ...rest]: readonly string[]): string {
  if (name.startsWith(".")) return `${first}${name}(${rest})`;
  if (name.endsWith("_")) return name.replace("_", `${first}`).replace("_", `${rest}`);
  return `${name}(${first === undefined ? "" : [first, ...rest]})`;
}

function isScalar(value: unknown): value is Literal {
  return typeof value !== "object" || value === null || value instanceof Uint8Array;
}

function toNative(value: Value): CelValue | undefined {
  return value instanceof Native ? value.value : isScalar(value) ? value : undefined;
}
