// The releases of helm, kustomize and jsonnet for Linux on x86-64 that the renderer layer and the CI jobs install.

import { createHash } from "node:crypto";
import { unpackArchive } from "../repository/archive.ts";
import { lookUp } from "../repository/tree.ts";

/** `member` is the program's path in the archive. */
export type Release = { readonly url: string; readonly sha256: string; readonly member: string };

/** The versions that the tests run, in test/support/tools.ts. */
export const RELEASES = {
  helm: {
    url: "https://get.helm.sh/helm-v4.2.0-linux-amd64.tar.gz",
    sha256: "97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096",
    member: "linux-amd64/helm",
  },
  kustomize: {
    url: "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv5.8.1/kustomize_v5.8.1_linux_amd64.tar.gz",
    sha256: "029a7f0f4e1932c52a0476cf02a0fd855c0bb85694b82c338fc648dcb53a819d",
    member: "kustomize",
  },
  jsonnet: {
    url: "https://github.com/google/go-jsonnet/releases/download/v0.22.0/go-jsonnet_0.22.0_linux_amd64.tar.gz",
    sha256: "e87a93ea44e34da92c15636205c7f2240bf3ac92d00ccb855dbb4e7e03ea6941",
    member: "jsonnet",
  },
} satisfies Record<string, Release>;

export function checked(bytes: Buffer, expected: string): Buffer {
  const actual = createHash("sha256").update(bytes).digest("hex");
  if (actual !== expected.toLowerCase()) throw new Error(`its SHA-256 is ${actual}, not ${expected}`);
  return bytes;
}

export async function extract(archive: Buffer, member: string): Promise<Buffer> {
  const tree = unpackArchive(archive);
  const found = await lookUp(tree, member);
  if (found?.type !== "file") throw new Error(`the archive has no ${member}`);
  return Buffer.from(await tree.read(found.id));
}
