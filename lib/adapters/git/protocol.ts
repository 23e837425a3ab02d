import { Failure } from "../../base/failure.ts";
import { Refusal } from "./errors.ts";
import { type GitObject, parsePack } from "./pack.ts";
import { DELIMITER, encodePackets, FLUSH, readLines, readPack } from "./pkt-line.ts";
import type { Transport } from "./transport.ts";

type FetchRequest = {
  readonly wants: readonly string[];
  /** Only the wanted commits, without their history. */
  readonly shallow?: boolean;
  readonly filter?: "blob:none" | "tree:0";
};

/** One interface for Git's protocols v2 and v0. Requests leave out features that the server does not offer. */
export type Protocol = {
  /** Whether blobs can be left out of a fetch, and asked for later. */
  readonly filters: boolean;
  listRefs(prefixes: readonly string[]): Promise<Map<string, string>>;
  /** The branch that HEAD names. */
  defaultBranch(): Promise<string | undefined>;
  fetch(request: FetchRequest): Promise<Buffer>;
};

export function negotiate(transport: Transport): Protocol {
  const lines = readLines(transport.advertisement).filter(
    (line) => !line.startsWith("# service=") && line !== "version 1",
  );
  if (lines.slice(0, 20).some((line) => /(?:^| |\0)object-format=(?!sha1)/.test(line))) {
    throw new Failure("unsupported", "SHA-256 repositories are not supported");
  }
  return lines[0] === "version 2" ? version2(transport, lines) : version0(transport, lines);
}

function version2(transport: Transport, capabilities: readonly string[]): Protocol {
  const features =
    capabilities
      .find((line) => line.startsWith("fetch="))
      ?.slice("fetch=".length)
      .split(" ") ?? [];
  const command = (name: string, parameters: readonly string[]) =>
    transport.request(encodePackets([`command=${name}`, DELIMITER, ...parameters, FLUSH]), 2);
  return {
    filters: features.includes("filter"),
    async listRefs(prefixes) {
      // Drop prefixes that no ref can have. The server would reject the whole request, which several applications share.
      const possible = prefixes.filter((prefix) => prefix.length < 1000 && !/[\p{Cc} ]/u.test(prefix));
      const refs = new Map<string, string>();
      if (possible.length === 0) return refs;
      const reply = await command("ls-refs", ["peel", ...possible.map((prefix) => `ref-prefix ${prefix}`)]);
      for (const line of readLines(reply)) {
        const [, id, name] = /^([\da-f]{40}) (\S+)/.exec(line) ?? [];
        if (id && name) refs.set(name, / peeled:([\da-f]{40})/.exec(line)?.[1] ?? id);
      }
      return refs;
    },
    async defaultBranch() {
      const lines = readLines(await command("ls-refs", ["symrefs", "ref-prefix HEAD"]));
      return / HEAD symref-target:refs\/heads\/(\S+)/.exec(lines.join("\n"))?.[1];
    },
    async fetch({ wants, shallow, filter }) {
      const reply = await command("fetch", [
        "ofs-delta",
        "no-progress",
        ...wants.map((id) => `want ${id}`),
        ...(shallow && features.includes("shallow") ? ["deepen 1"] : []),
        ...(filter ? [`filter ${filter}`] : []),
        "done",
      ]);
      return readPack(reply);
    },
  };
}

function version0(transport: Transport, lines: readonly string[]): Protocol {
  const offered = new Set(lines[0]?.split("\0")[1]?.split(" "));
  // Azure DevOps insists on multi_ack_detailed, although nothing is negotiated.
  const used = ["multi_ack_detailed", "side-band-64k", "ofs-delta", "shallow", "no-progress", "filter"];
  const capabilities = used.filter((name) => offered.has(name)).join(" ");

  const refs = new Map<string, string>();
  const tagOfCommit = new Map<string, string>();
  for (const line of lines) {
    const [, id, name, peeled] = /^([\da-f]{40}) (HEAD|refs\/[^\0^]+)(\^\{\})?/.exec(line) ?? [];
    if (!id || !name) continue;
    if (peeled) tagOfCommit.set(id, refs.get(name) ?? id);
    refs.set(name, id);
  }
  return {
    filters: offered.has("filter") && offered.has("allow-reachable-sha1-in-want"),
    listRefs: async (prefixes) =>
      new Map([...refs].filter(([name]) => prefixes.some((prefix) => name.startsWith(prefix)))),
    defaultBranch: async () => /[\0 ]symref=HEAD:refs\/heads\/(\S+)/.exec(lines[0] ?? "")?.[1],
    async fetch({ wants, shallow, filter }) {
      const body = encodePackets([
        // A server may give out only the ids that it advertised, and for an annotated tag that is the tag's.
        ...wants.map((id, i) => `want ${tagOfCommit.get(id) ?? id}${i === 0 ? ` ${capabilities}` : ""}`),
        ...(shallow && offered.has("shallow") ? ["deepen 1"] : []),
        ...(filter ? [`filter ${filter}`] : []),
        FLUSH,
        "done",
      ]);
      return readPack(await transport.request(body, 0));
    },
  };
}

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
