// Fails if folders import each other in a cycle, or if a layer imports a later one. Type imports count too.

import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";

const SOURCE_FOLDERS = ["lib", "functions", "infra", "cli"];

/** By parent folder: its subfolders in order. Each subfolder may import only the ones before it. */
const LAYERS: Readonly<Record<string, readonly string[]>> = {
  "": SOURCE_FOLDERS,
  lib: [
    ...["base", "kube", "secrets", "apply", "gotemplate", "repository", "argo", "render", "dataflow"],
    ...["desired", "guard", "plan", "sync", "service", "adapters", "views", "api"],
  ],
};

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*"(\.\.?\/[^"]+)"/g;

/** An import from one part of `parent` to another. A part is a subfolder, or "." for the parent's own files. */
type Edge = { readonly parent: string; readonly from: string; readonly to: string; readonly example: string };

function edgeBetween(importer: string, imported: string): Edge | undefined {
  const from = posix.dirname(importer).split("/");
  const to = posix.dirname(imported).split("/");
  const depth = [...from, undefined].findIndex((name, index) => name !== to[index]);
  if (depth === -1) return undefined;
  return {
    parent: from.slice(0, depth).join("/"),
    from: from[depth] ?? ".",
    to: to[depth] ?? ".",
    example: `${importer} imports ${imported}`,
  };
}

/** One edge for each pair of parts. */
function readEdges(): Edge[] {
  const edges = new Map<string, Edge>();
  for (const folder of readdirSync(".").filter((name) => SOURCE_FOLDERS.includes(name))) {
    for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
      if (!name.endsWith(".ts") || name.includes("node_modules")) continue;
      const file = join(folder, name).replaceAll("\\", "/");
      for (const [, path = ""] of readFileSync(file, "utf8").matchAll(RELATIVE_IMPORT)) {
        const edge = edgeBetween(file, posix.join(posix.dirname(file), path));
        if (edge) edges.set(`${edge.parent} ${edge.from} ${edge.to}`, edge);
      }
    }
  }
  return [...edges.values()];
}

function isInCycle(edge: Edge, edges: readonly Edge[]): boolean {
  const reached = new Set([edge.to]);
  for (const part of reached)
    for (const { parent, from, to } of edges) if (parent === edge.parent && from === part) reached.add(to);
  return reached.has(edge.from);
}

function problemWith(edge: Edge, edges: readonly Edge[]): string | undefined {
  const order = LAYERS[edge.parent];
  if (!order) return isInCycle(edge, edges) ? `a cycle between the folders of ${edge.parent}` : undefined;
  const unknown = [edge.from, edge.to].find((part) => !order.includes(part));
  if (unknown) return `${posix.join(edge.parent, unknown)} is not a layer`;
  const pointsForward = order.indexOf(edge.from) < order.indexOf(edge.to);
  return pointsForward ? `the layer ${edge.from} must not import ${edge.to}` : undefined;
}

const edges = readEdges();
for (const edge of edges) {
  const problem = problemWith(edge, edges);
  if (!problem) continue;
  console.error(`${problem}: ${edge.example}`);
  process.exitCode = 1;
}
