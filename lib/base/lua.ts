import type { JsonObject } from "./json.ts";

export type LuaCall = {
  readonly script: string;
  /** Whether the script gets the `string` and `math` libraries. */
  readonly useOpenLibs: boolean;
  /** The script reads this as the global `obj`. */
  readonly object: JsonObject;
  /** What `os.time()` says, in ms. */
  readonly now: number;
};

/** A `message` may quote the object, unless the script did not compile. */
export type LuaResult =
  | { readonly kind: "returned"; readonly status: string; readonly message: string }
  | { readonly kind: "not-compiled" | "failed"; readonly message: string }
  | { readonly kind: "exhausted"; readonly limit: "instructions" | "memory" | "time" };

export type Lua = {
  /** Runs a script that returns `{status, message}`. The script can reach nothing but its object and the time. */
  run(call: LuaCall): Promise<LuaResult>;
};
