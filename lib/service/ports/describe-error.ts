/** An unexpected error for the log: its kind and where it arose. Its message could quote a secret. */
export function describeError(error: unknown): Record<string, unknown> {
  if (!(error instanceof Error)) return { errorName: typeof error };
  const frames = (error.stack ?? "")
    .replace(error.message, "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line));
  // AWS words its errors about keys and permissions, never about values.
  const fromAws = "$metadata" in error || error.name === "StoreError";
  return {
    errorName: error.name,
    ...(fromAws && { errorMessage: error.message }),
    at: frames.slice(0, 6).map((line) => line.trim()),
  };
}
