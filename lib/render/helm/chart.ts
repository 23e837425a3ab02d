import * as z from "zod";
import { invalidInput, within } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { readDocuments } from "../../kube/yaml/documents.ts";
import { decodeText } from "../../kube/yaml/text.ts";
import { unpackArchive } from "../../repository/archive.ts";
import { joinPath } from "../../repository/tree.ts";
import { type ChartBudget, type ChartFiles, type PlacedFile, packageFiles, spend } from "./chart-files.ts";

// Helm reads `version: 2` as text.
const text = z
  .union([z.string(), z.number()])
  .nullish()
  .transform((value) => String(value ?? ""));
const dependenciesShape = z.object({
  dependencies: z.array(z.object({ name: text, version: text, repository: text, alias: text })).nullish(),
});
const metadataShape = dependenciesShape.extend({ name: text, version: text });

export type Dependency = NonNullable<z.infer<typeof dependenciesShape>["dependencies"]>[number];

/** A chart with every archive unpacked, so that Helm sees nothing that we have not seen. */
export type Chart = {
  readonly name: string;
  readonly version: string;
  readonly place: string;
  readonly dependencies: readonly Dependency[];
  /** The chart's own files, without its subcharts' files. */
  readonly files: ChartFiles;
  readonly subcharts: readonly Chart[];
};

const MAX_NESTING = 20;

export async function loadChart(
  all: ChartFiles,
  place: string,
  budget: ChartBudget,
  depth = 0,
): Promise<Chart> {
  if (depth > MAX_NESTING) throw invalidInput(`${place}: charts are nested over ${MAX_NESTING} deep`);
  const chartFile = all.get("Chart.yaml");
  if (!chartFile) throw invalidInput(`${joinPath(place, "Chart.yaml")} is missing`);
  const { name, version, dependencies } = await readShaped(chartFile, metadataShape);
  const required = await readDependencies(all.get("requirements.yaml"));

  const files = new Map<string, PlacedFile>();
  const directories = new Map<string, Map<string, PlacedFile>>();
  const subcharts: Chart[] = [];
  const addSubchart = async (content: ChartFiles, at: string) =>
    subcharts.push(await loadChart(content, at, budget, depth + 1));
  for (const [path, file] of all) {
    const [, entry, inside] = /^charts\/([^/]+)(?:\/(.+))?$/s.exec(path) ?? [];
    if (entry === undefined || path.endsWith(".prov")) files.set(path, file);
    // Helm skips names that start with `.` or `_`.
    else if (/^[._]/.test(entry)) continue;
    else if (inside) directories.set(entry, (directories.get(entry) ?? new Map()).set(inside, file));
    else if (entry.endsWith(".tgz")) await addSubchart(await archiveFiles(file, budget), file.place);
    else throw invalidInput(`${file.place} is not a chart; move it, or list it in .helmignore`);
  }
  for (const [entry, content] of directories) await addSubchart(content, joinPath(place, `charts/${entry}`));
  return { name, version, place, dependencies: required ?? dependencies ?? [], files, subcharts };
}

/** The list in a lock file or in `requirements.yaml`. */
export async function readDependencies(file: PlacedFile | undefined): Promise<Dependency[] | undefined> {
  return (file && (await readShaped(file, dependenciesShape)).dependencies) ?? undefined;
}

async function readShaped<T>(file: PlacedFile, shape: z.ZodType<T>): Promise<T> {
  const [document] = readDocuments(decodeText(await file.read(), file.place), file.place);
  return within(file.place, () => validate(shape, document?.value ?? {}));
}

async function archiveFiles(archive: PlacedFile, budget: ChartBudget): Promise<ChartFiles> {
  const bytes = await archive.read();
  const tree = within(archive.place, () => unpackArchive(bytes));
  // A chart's archive holds one directory, whose name does not matter.
  const [top, other] = tree.list(tree.root).values();
  const root = top?.type === "directory" && !other ? top.id : tree.root;
  const files = await packageFiles({ ...tree, root }, archive.place, budget);
  for (const file of files.values()) spend(budget, "unpackedBytes", (await file.read()).length);
  return files;
}

/** Every file of a chart and its subcharts, by its path in a copy at `directory`. */
export function layOut(chart: Chart, directory: string): [string, PlacedFile][] {
  return [
    ...[...chart.files].map(([path, file]): [string, PlacedFile] => [`${directory}/${path}`, file]),
    // Helm takes a subchart's name from its Chart.yaml, so the directory can have any name.
    ...chart.subcharts.flatMap((subchart, index) => layOut(subchart, `${directory}/charts/${index}`)),
  ];
}

export function withSubcharts(chart: Chart): Chart[] {
  return [chart, ...chart.subcharts.flatMap(withSubcharts)];
}
