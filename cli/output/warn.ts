export function warn(warning: string): void {
  console.error(`driftgate: warning: ${warning}`);
}
