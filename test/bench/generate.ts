// Expands a merge over a matrix, whole process, beside `helm template` printing the same documents.
import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readDocuments } from "../../lib/kube/yaml/documents.ts";
import { provisionPrograms } from "../support/tools.ts";
import { range } from "./measure.ts";

const ROUNDS = 9;
const CLI = "dist/cli/driftgate.mjs";

const TEMPLATE = `metadata:
  name: "{{ .service }}-{{ .cluster }}"
  labels:
    team: "{{ .team }}"
    region: "{{ .region | lower }}"
spec:
  project: default
  source:
    repoURL: https://git.example.test/shop/deploy.git
    targetRevision: "{{ .settings.revision }}"
    path: "services/{{ .service }}/{{ .settings.tier }}"
  destination:
    name: "{{ .cluster }}"
    namespace: "{{ .service }}"
`;

// Helm looks each override up by name and merges only where there is one, as a careful author would.
const CHART = `{{- range $service := .Values.services }}{{ range $cluster := $.Values.clusters }}
{{- $settings := $service.settings }}
{{- with get $.Values.overrides (print $service.service "-" $cluster.cluster) }}{{ $settings = merge (dict) .settings $settings }}{{ end }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
${TEMPLATE.replace(
  "metadata:",
  "metadata:\n  namespace: argocd\n  finalizers: [resources-finalizer.argocd.argoproj.io]",
)
  .replace(/\{\{ \.(service|team)/g, "{{ $service.$1")
  .replace(/\{\{ \.(cluster|region)/g, "{{ $cluster.$1")
  .replaceAll("{{ .settings", "{{ $settings")}{{- end }}{{ end }}
`;

/** `serviceCount` services on 100 clusters, with one cell in a hundred overridden. */
function fleet(serviceCount) {
  return {
    services: range(serviceCount, (i) => ({
      service: `service-${i}`,
      team: `team-${i % 12}`,
      settings: { revision: "main", tier: "standard" },
    })),
    clusters: range(100, (i) => ({ cluster: `cluster-${i}`, region: ["EU", "US", "APAC"][i % 3] })),
    overrides: range(serviceCount, (i) => ({
      service: `service-${i}`,
      cluster: `cluster-${i % 100}`,
      settings: { revision: "canary" },
    })),
  };
}

const folder = mkdtempSync(join(tmpdir(), "driftgate-bench-"));
const output = join(folder, "output");

function driftgate(serviceCount, format) {
  const { services, clusters, overrides } = fleet(serviceCount);
  const list = (elements) => ({ list: { elements } });
  const merge = {
    mergeKeys: ["service", "cluster"],
    generators: [{ matrix: { generators: [list(services), list(clusters)] } }, list(overrides)],
  };
  const file = join(folder, `set-${serviceCount}.yaml`);
  const head =
    "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n  goTemplate: true\n";
  writeFileSync(
    file,
    `${head}  generators: ${JSON.stringify([{ merge }])}\n  template:\n${TEMPLATE.replace(/^/gm, "    ")}`,
  );
  return [process.execPath, CLI, "generate", file, "--output", format];
}

function helm() {
  const { overrides, ...values } = fleet(100);
  const byName = Object.fromEntries(overrides.map((each) => [`${each.service}-${each.cluster}`, each]));
  mkdirSync(join(folder, "chart/templates"), { recursive: true });
  writeFileSync(join(folder, "chart/Chart.yaml"), "{apiVersion: v2, name: fleet, version: 1.0.0}");
  writeFileSync(join(folder, "chart/values.yaml"), JSON.stringify({ ...values, overrides: byName }));
  writeFileSync(join(folder, "chart/templates/applications.yaml"), CHART);
  return [provisionPrograms().found.helm ?? "helm", "template", join(folder, "chart")];
}

function execute([command, ...args]) {
  const stdout = openSync(output, "w");
  const started = performance.now();
  const { status, stderr, error } = spawnSync(command, args, {
    stdio: ["ignore", stdout, "pipe"],
    env: { HOME: folder },
    encoding: "utf8",
  });
  const milliseconds = performance.now() - started;
  closeSync(stdout);
  if (status !== 0) throw new Error(`${command} failed: ${error ?? stderr}`);
  return { milliseconds, stderr };
}

function documentsOf(command) {
  execute(command);
  return [...readDocuments(readFileSync(output, "utf8"), "output")].flatMap(({ value }) => value);
}

function peakMegabytes([node, ...args]) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  return Number(execute([node, "--import", report, ...args]).stderr) / 1024;
}

try {
  const commands = {
    helm: helm(),
    yaml: driftgate(100, "yaml"),
    json: driftgate(100, "json"),
    tenth: driftgate(10, "yaml"),
    tenfold: driftgate(1000, "yaml"),
  };
  const expected = documentsOf(commands.helm);
  deepStrictEqual(expected.length, 10_000);
  for (const command of [commands.yaml, commands.json]) deepStrictEqual(documentsOf(command), expected);

  // Rounds take turns, so that a busy moment hits every command alike.
  const rounds = range(ROUNDS, () => Object.values(commands).map((command) => execute(command).milliseconds));
  const median = (index) => rounds.map((round) => round[index]).sort((a, b) => a - b)[ROUNDS >> 1];
  const time = Object.fromEntries(Object.keys(commands).map((name, index) => [name, median(index)]));

  const line = (label, milliseconds, note = "") =>
    console.log(`${label.padEnd(32)}${milliseconds.toFixed(0).padStart(6)} ms  ${note}`);
  const beside = (name) =>
    `${(time.helm / time[name]).toFixed(2)}x faster than Helm, ${peakMegabytes(commands[name]).toFixed(0)} MB`;
  console.log(`Median of ${ROUNDS} runs`);
  line("helm template, 10,000", time.helm);
  line("generate, 10,000, YAML", time.yaml, beside("yaml"));
  line("generate, 10,000, JSON", time.json, beside("json"));
  line("generate, 1,000, YAML", time.tenth, `10,000 take ${(time.yaml / time.tenth).toFixed(1)}x this`);
  line(
    "generate, 100,000, YAML",
    time.tenfold,
    `${(time.tenfold / time.yaml).toFixed(1)}x the time of 10,000`,
  );
} finally {
  rmSync(folder, { recursive: true });
}
