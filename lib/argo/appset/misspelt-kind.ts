import { invalidInput } from "../../base/failure.ts";
import type { Manifest } from "../../kube/manifest.ts";

const KINDS = ["Application", "ApplicationSet"];

/** Other kinds are passed over, so a slip in one of these two would drop its applications in silence. */
export function refuseMisspeltKind({ apiVersion, kind }: Manifest): void {
  const letters = kind.normalize("NFKC").replace(/\W/g, "").toLowerCase();
  const meant = KINDS.find((known) => known !== kind && known.toLowerCase() === letters);
  if (meant && apiVersion.startsWith("argoproj.io/"))
    throw invalidInput(`the kind ${JSON.stringify(kind)} must be spelt ${meant}`);
}
