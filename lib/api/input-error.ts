import { Failure } from "../base/failure.ts";
import type * as api from "./api.d.ts";

export class InputError extends Error implements api.InputError {
  override readonly name = "InputError";
  readonly code: api.InputError["code"];

  constructor(code: api.InputError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

/** The engine names a place by file and line, and an argument has no lines. */
export const NO_LINE = 0;

export function withoutLines(message: string): string {
  return message.replaceAll(`]:${NO_LINE}: `, "]: ");
}

/** Gives the engine's Failure as the library's own error. Any other error is a bug, and passes unchanged. */
function rethrow(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  throw new InputError(error.kind === "unsupported" ? "unsupported" : "invalid", withoutLines(error.message));
}

export function reporting<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    return rethrow(error);
  }
}

export const reportingAsync = <T>(work: () => Promise<T>): Promise<T> => work().catch(rethrow);
