// The functions of CEL and of Kubernetes' libraries, but for the authorizer's.

import { groupBy } from "../../../base/json.ts";
import { callStandard, isStandard } from "../runtime/standard.ts";
import { Fault, haltAmong, NO_OVERLOAD, type Result, Unknown, type Value } from "../runtime/values.ts";
import { FORMATS } from "./formats.ts";
import { LISTS } from "./lists.ts";
import { NETWORK } from "./network.ts";
import type { Context, Overload } from "./overload.ts";
import { PARTIAL } from "./partial.ts";
import { PRINTF } from "./printf.ts";
import { QUANTITIES } from "./quantities.ts";
import { isReshaping, STRINGS } from "./strings.ts";
import { TYPES } from "./types.ts";
import { URLS } from "./urls.ts";
import { VERSIONS } from "./versions.ts";

const byName = (...overloads: (readonly Overload[])[]) => groupBy(overloads.flat(), ({ name }) => name);

const TOLERANT = byName(PARTIAL);
const STRICT = byName(TYPES, STRINGS, PRINTF, LISTS, QUANTITIES, URLS, NETWORK, VERSIONS, FORMATS);

export function isFunction(name: string): boolean {
  return TOLERANT.has(name) || STRICT.has(name) || isStandard(name);
}

/** A method's name starts with a dot, and its target is the first argument. */
export function callFunction(name: string, results: readonly Result[], context: Context): Result {
  const fault = results.find((each) => each instanceof Fault);
  if (fault) return fault;
  const args = results.filter((each): each is Value => !(each instanceof Fault));
  const partial = firstFit(TOLERANT.get(name), args, context);
  if (partial !== undefined) return partial;

  const unknown = haltAmong(args) ?? context.meter.weigh(args);
  if (unknown) return unknown;
  if (!isFunction(name)) return new Unknown(`the function ${name.replace(/^\./, "")}, which driftgate lacks`);
  const own = firstFit(STRICT.get(name), args, context);
  const result = own === undefined ? (callStandard(name, args) ?? NO_OVERLOAD) : own;
  if (typeof args[0] === "string" && isReshaping(name)) context.reshaped?.(args[0], result);
  return result;
}

function firstFit(overloads: readonly Overload[] = [], args: readonly Value[], context: Context) {
  for (const { call } of overloads) {
    const result = call(args, context);
    if (result !== undefined) return result;
  }
  return undefined;
}
