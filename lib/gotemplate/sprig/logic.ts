import { invalidInput } from "../../base/failure.ts";
import { type Functions, fixed, selecting, variadic } from "../runtime/signature.ts";
import { deepEqual, isTrue, kindName, typeName } from "../runtime/values.ts";

export const logicFunctions: Functions = {
  default: selecting(
    variadic(["any"], "any", (fallback, [given = null], context) =>
      isTrue(given, context) ? given : fallback,
    ),
  ),
  empty: fixed(["any"], (value, context) => !isTrue(value, context)),
  coalesce: selecting(
    variadic([], "any", (values, context) => values.find((value) => isTrue(value, context)) ?? null),
  ),
  all: variadic([], "any", (values, context) => values.every((value) => isTrue(value, context))),
  any: variadic([], "any", (values, context) => values.some((value) => isTrue(value, context))),
  ternary: selecting(fixed(["any", "any", "bool"], (yes, no, condition) => (condition ? yes : no))),
  fail: fixed(["string"], (message) => {
    throw invalidInput(message);
  }),
  typeOf: fixed(["any"], typeName),
  typeIs: fixed(["string", "any"], (type, value) => typeName(value) === type),
  typeIsLike: fixed(["string", "any"], (type, value) => [type, `*${type}`].includes(typeName(value))),
  kindOf: fixed(["any"], kindName),
  kindIs: fixed(["string", "any"], (kind, value) => kindName(value) === kind),
  deepEqual: fixed(["any", "any"], (a, b, context) => deepEqual(a, b, context)),
};
