/**
 * - `invalid-spec`: the Application itself cannot work.
 * - `invalid-input`: a file, ref or request is wrong, and stays wrong until somebody changes it.
 * - `unsupported`: valid, but beyond driftgate.
 * - `unavailable`: something could not be read; asking again may succeed.
 */
export type FailureKind = "invalid-spec" | "invalid-input" | "unsupported" | "unavailable";

// Messages quote paths and names from repositories, and are stored.
const MAX_MESSAGE_LENGTH = 2000;

/** A fault that users can mend. Its message names the place and the cause, and never a secret value. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string, options?: ErrorOptions) {
    super(message.slice(0, MAX_MESSAGE_LENGTH), options);
    this.kind = kind;
  }
}

export function invalidInput(message: string): Failure {
  return new Failure("invalid-input", message);
}

/** Puts `place` in front of a Failure's message; other errors pass unchanged. */
export function locate(place: string, error: unknown): unknown {
  if (!(error instanceof Failure)) return error;
  return new Failure(error.kind, `${place}: ${error.message}`, { cause: error });
}

export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw locate(place, error);
  }
}

export function withinAsync<T>(place: string, work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    throw locate(place, error);
  });
}

/** Gives a Failure as a value. Other errors are bugs, and are thrown. */
export function attempt<T>(work: () => T): T | Failure {
  try {
    return work();
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** For a question that has no answer when its input is wrong. */
export function unlessFailing<T>(work: () => T): T | undefined {
  const result = attempt(work);
  return result instanceof Failure ? undefined : result;
}
