import { Refusal } from "./errors.ts";
import { type GitObject, parsePack } from "./pack.ts";
import type { FetchRequest, Protocol } from "./protocol.ts";

export type Objects = ReadonlyMap<string, GitObject>;

/** Tries each filter until the server accepts one. If it refuses all, fetches without a filter. */
export async function fetchObjects(
  protocol: Protocol,
  request: Omit<FetchRequest, "filter">,
  filters: readonly FetchRequest["filter"][] = [],
): Promise<Objects> {
  for (const filter of protocol.filters ? filters : []) {
    try {
      return parsePack(await protocol.fetch({ ...request, filter }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return parsePack(await protocol.fetch(request));
}

/** Fetches commits, without their trees and blobs if the server can filter them out. */
export function fetchCommits(protocol: Protocol, wants: readonly string[]): Promise<Objects> {
  return fetchObjects(protocol, { wants }, ["tree:0", "blob:none"]);
}
