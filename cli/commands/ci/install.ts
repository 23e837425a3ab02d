import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expectSuccess, send } from "../../../lib/adapters/http/client.ts";
import { checked, extract, RELEASES, type Release } from "../../../lib/adapters/renderer-releases.ts";
import type { JobFolder } from "./folder.ts";

type Options = {
  warn(message: string): void;
  readonly offline?: boolean;
  readonly releases?: Readonly<Record<string, Release>>;
};

const DOWNLOAD_LIMITS = { milliseconds: 120_000, idleMilliseconds: 20_000, replyBytes: 100 << 20 };

/**
 * Installs the renderers that are not on PATH, and gives a sentence on each.
 * A renderer that cannot be had is only a warning: the plan may not need it, and fails by itself if it does.
 */
export function installRenderers(
  folder: JobFolder,
  { warn, offline, releases = RELEASES }: Options,
): Promise<string[]> {
  mkdirSync(folder.bin, { recursive: true });
  mkdirSync(folder.downloads, { recursive: true });
  const installing = Object.entries(releases).map(async ([name, release]) => {
    if (isOnPath(name)) return `${name} is on PATH.`;
    try {
      if (process.platform !== "linux" || process.arch !== "x64")
        throw new Error("it is pinned only for Linux on x86-64");
      const archive = await archiveOf(release, join(folder.downloads, release.sha256), offline);
      writeFileSync(join(folder.bin, name), await extract(archive, release.member), { mode: 0o755 });
      return `${name} is installed from ${release.url}.`;
    } catch (error) {
      warn(`${name} is not installed: ${(error as Error).message}; if the plan needs it, put it on PATH`);
      return `${name} is missing.`;
    }
  });
  return Promise.all(installing);
}

function isOnPath(name: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((folder) => folder && existsSync(join(folder, name)));
}

/** Other jobs write to the same cache, so a kept archive is checked like a download. */
async function archiveOf({ url, sha256 }: Release, kept: string, offline = false): Promise<Buffer> {
  try {
    return checked(readFileSync(kept), sha256);
  } catch {
    if (offline) throw new Error("DRIFTGATE_OFFLINE is set");
  }
  // The checksum vouches for the content, wherever a redirect leads.
  const reply = await send({ method: "GET", url: new URL(url), limits: DOWNLOAD_LIMITS, checkRedirect() {} });
  const archive = checked(expectSuccess(reply, {}).body, sha256);
  writeFileSync(kept, archive);
  return archive;
}
