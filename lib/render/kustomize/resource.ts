import { Failure, invalidInput } from "../../base/failure.ts";
import { gather, RefusedHosts } from "../../repository/hosts.ts";
import type { SourceContext } from "../renderer/job.ts";
import type { Directory, ScratchCopy } from "./copy.ts";
import { findLocal, findRemoteBase, type Placed, placeDownload, placeLocal } from "./locate.ts";
import type { PathReference } from "./references.ts";
import { isHttp, namesManifestFile, parseRemoteBase, refusePassword, withoutQuery } from "./remote.ts";

/** What an entry of `resources` or a like list stands for: a file, now in the copy, or a directory. */
export async function findResource(
  copy: ScratchCopy,
  context: SourceContext,
  from: Directory,
  { text, role }: PathReference,
): Promise<Placed | Directory> {
  const mayBeFile = role !== "component";
  const base = parseRemoteBase(text);
  refusePassword(text);
  if (isHttp(text)) {
    const download = () => placeDownload(copy, context, from, text);
    if (mayBeFile && (!base || (base.guessed && namesManifestFile(text)))) return download();
    if (!base) throw invalidInput(`${withoutQuery(text)} is not the URL of a directory in a Git repository`);
    return findRemoteBase(copy, context, base).catch(async (error) => {
      if (!mayBeFile || !(base.guessed || namesManifestFile(text)) || !(error instanceof Failure))
        throw error;
      return downloadInstead(error, download);
    });
  }
  // To Kustomize a file comes first, then a URL, then a directory.
  const found = base && (!mayBeFile || text.includes(":")) ? undefined : await findLocal(from, text);
  if (found?.type === "file" && mayBeFile) return placeLocal(copy, from, text, found);
  if (base) return findRemoteBase(copy, context, base);
  if (found?.type === "directory") return { mount: from.mount, found };
  throw invalidInput(`${withoutQuery(text)} ${found ? "is not a directory" : "does not exist"}`);
}

/** Tries a URL as a file after it failed as a repository. If the download is a web page, the first failure is thrown. */
async function downloadInstead(failure: Failure, download: () => Promise<Placed>): Promise<Placed> {
  if (failure.code === "host-not-allowed") throw new RefusedHosts(failure.origins);
  const [placed] = await gather([download()]).catch((error) => {
    if (error instanceof RefusedHosts || !(error instanceof Failure)) throw error;
    const kind = error.kind === "unavailable" ? error.kind : failure.kind;
    throw new Failure(kind, `${failure.message}; and as a file: ${error.message}`);
  });
  if (!placed || !/^(?!\s*<).*\bapiVersion\b/s.test(Buffer.from(await placed.file.read()).toString()))
    throw failure;
  return placed;
}
