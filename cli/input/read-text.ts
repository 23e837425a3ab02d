import { closeSync, openSync, readSync } from "node:fs";
import { readManifests } from "../../lib/argo/resources.ts";
import { invalidInput } from "../../lib/base/failure.ts";
import { isCrd } from "../../lib/kube/catalog.ts";
import type { Manifest } from "../../lib/kube/manifest.ts";
import { decodeText, MAX_FILE_BYTES } from "../../lib/kube/yaml/text.ts";

const READ_ERRORS: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "is a directory",
  EACCES: "permission denied",
};

const STDIN = 0;

/** `-` is stdin. */
export function readText(file: string): string {
  let descriptor = STDIN;
  try {
    if (file !== "-") descriptor = openSync(file, "r");
    return decodeText(readPastLimit(descriptor), file);
  } catch (error) {
    const cause = error instanceof Error && "code" in error ? READ_ERRORS[`${error.code}`] : undefined;
    throw cause ? invalidInput(`${file}: ${cause}`) : error;
  } finally {
    if (descriptor !== STDIN) closeSync(descriptor);
  }
}

/** Reads until the end, or just past the size limit. A pipe has no known size, and may never end. */
function readPastLimit(descriptor: number): Buffer {
  const chunk = Buffer.allocUnsafe(1 << 16);
  const chunks: Buffer[] = [];
  for (let total = 0; total <= MAX_FILE_BYTES; ) {
    const length = readSync(descriptor, chunk);
    if (length === 0) break;
    chunks.push(Buffer.from(chunk.subarray(0, length)));
    total += length;
  }
  return Buffer.concat(chunks);
}

export function readCrds(files: readonly string[] = []): Manifest[] {
  return files.flatMap((file) => {
    const crds = readManifests(readText(file), file)
      .map(({ manifest }) => manifest)
      .filter(isCrd);
    if (crds.length === 0)
      throw invalidInput(`${file}: holds no CustomResourceDefinition of apiextensions.k8s.io/v1`);
    return crds;
  });
}
