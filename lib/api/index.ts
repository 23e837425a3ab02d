// What `import "driftgate"` gives. Each function is held to its declaration in api.d.ts.
export { dependencies } from "./dependencies.ts";
export { diff } from "./diff.ts";
export { generate } from "./generate.ts";
export { guard } from "./guard.ts";
export { InputError } from "./input-error.ts";
export { merge } from "./merge.ts";
export { parse } from "./parse.ts";
