// Prepares only what the chosen test files need, which their imports show.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { startKubernetesPool } from "./kubernetes-pool.ts";
import { provisionPrograms } from "./tools.ts";

/** Each way to a built bundle: its path, the package's command, or the emulator. */
const RUNS_BUNDLES = /\bdist\/|\.bin\.driftgate|\bstartEmulator\b/;

export default async function setup({ provide, vitest }) {
  const files = vitest.state.getPaths().filter((file) => !file.startsWith(resolve("test/unit")));
  const sources = importedBy(files);
  const usesPrograms = sources.has(resolve("test/support/programs.ts"));

  if ([...sources].some((file) => RUNS_BUNDLES.test(readFileSync(file, "utf8"))))
    execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], { stdio: "inherit" });

  const { found, missing } = usesPrograms ? provisionPrograms() : { found: {}, missing: [] };
  provide("programs", found);
  const notice = missing.length > 0 && noticeOf(missing);
  if (notice && process.env.CI === "true")
    throw new Error(`${notice} Under CI=true, no test may be skipped.`);

  // It starts an API server only when a test asks for one.
  const pool = usesPrograms ? await startKubernetesPool(found) : undefined;
  provide("kubernetesPool", pool?.url);

  return async () => {
    await pool?.stop();
    if (notice) console.error(`\n${"!".repeat(100)}\nTESTS WERE SKIPPED. ${notice}\n${"!".repeat(100)}\n`);
  };
}

/** `files`, and every file under `test/` that they import, directly or not. */
function importedBy(files) {
  const found = new Set(files);
  // A Set's iterator also visits what is added on the way.
  for (const file of found) {
    for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from|import) "(\.[^"]+\.ts)"/g)) {
      const target = resolve(dirname(file), path);
      if (target.startsWith(resolve("test")) && existsSync(target)) found.add(target);
    }
  }
  return found;
}

function noticeOf(missing) {
  const remedies = [
    missing.some((name) => name !== "chromium") && "Put them on PATH, or install micromamba or conda.",
    missing.includes("chromium") &&
      "Install Chromium (apt-get install chromium), or set CHROMIUM to its path.",
  ];
  return `Not found: ${missing.join(", ")}. ${remedies.filter(Boolean).join(" ")}`;
}
