import { fileURLToPath } from "node:url";

/** A file of the installed package. This code runs from its bundle, in `dist/cli`. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
