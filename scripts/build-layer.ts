// Fills the renderer layer with helm, kustomize and jsonnet for Linux on x86-64: pinned releases, or the user's own.
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { checked, extract, RELEASES } from "../lib/adapters/renderer-releases.ts";

type Tool = keyof typeof RELEASES;

const [ELF_MAGIC, X86_64] = ["\x7fELF", 62];
const DOWNLOAD_MILLISECONDS = 300_000;

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MILLISECONDS) }).catch((cause) => {
    throw new Error(`cannot be fetched (${cause.cause?.code ?? cause.name})`, { cause });
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function programFrom(source: string, tool: Tool, sha256: string | undefined): Promise<Buffer> {
  const { member, sha256: pinned } = RELEASES[tool];
  if (/^https?:\/\//.test(source)) return extract(checked(await download(source), sha256 ?? pinned), member);
  const program = readFileSync(source);
  return sha256 === undefined ? program : checked(program, sha256);
}

function forLambda(program: Buffer): Buffer {
  const isElf = program.length > 20 && program.toString("latin1", 0, 4) === ELF_MAGIC;
  if (!isElf || program.readUInt16LE(18) !== X86_64) throw new Error("it is no program for Linux on x86-64");
  return program;
}

async function buildLayer(): Promise<void> {
  const { values } = parseArgs({
    options: {
      helm: { type: "string", default: RELEASES.helm.url },
      "helm-sha256": { type: "string" },
      kustomize: { type: "string", default: RELEASES.kustomize.url },
      "kustomize-sha256": { type: "string" },
      jsonnet: { type: "string", default: RELEASES.jsonnet.url },
      "jsonnet-sha256": { type: "string" },
      out: { type: "string", default: ".layer" },
    },
  });
  const programs = new Map<Tool, Buffer>();
  for (const tool of ["helm", "kustomize", "jsonnet"] as const) {
    const program = await programFrom(values[tool], tool, values[`${tool}-sha256`])
      .then(forLambda)
      .catch((cause) => {
        throw new Error(`--${tool} ${values[tool]}: ${cause.message}`, { cause });
      });
    programs.set(tool, program);
  }

  // Only now, so that a failure leaves the last layer whole.
  rmSync(`${values.out}/bin`, { recursive: true, force: true });
  mkdirSync(`${values.out}/bin`, { recursive: true });
  for (const [tool, program] of programs) {
    writeFileSync(`${values.out}/bin/${tool}`, program);
    chmodSync(`${values.out}/bin/${tool}`, 0o755);
  }
}

await buildLayer().catch(({ message }: Error) => {
  console.error(message);
  process.exitCode = 2;
});
