export function shortRevision(revision: string): string {
  return /^[\da-f]{40}$/.test(revision) ? revision.slice(0, 7) : revision;
}

export function shortTime(time: string): string {
  return time.replace(/\.\d+Z$/, "Z");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
