/** One finding of `driftgate doctor`. Whatever is not `ok` says how to `mend` it. */
export type Check = {
  readonly area: "tools" | "service" | "credentials" | "applications" | "webhooks" | "clusters" | "import";
  readonly message: string;
} & ({ readonly state: "ok" } | { readonly state: "warning" | "failed" | "skipped"; readonly mend: string });

const MAX_NAMES = 5;

/** `a, b, c and 4 more`. */
export function someOf(names: readonly string[]): string {
  const rest = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return names.slice(0, MAX_NAMES).join(", ") + rest;
}

/** Such as `3 days ago`. */
export function ago(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 2) return "just now";
  if (minutes < 120) return `${minutes} minutes ago`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} hours ago`
    : `${Math.floor(minutes / 1440)} days ago`;
}
