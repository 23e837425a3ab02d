import { Failure, invalidInput, withinAsync } from "../../base/failure.ts";
import { gather } from "../../repository/hosts.ts";
import { type Found, joinPath, lookUp } from "../../repository/tree.ts";
import { highestVersion } from "../../repository/versions.ts";
import type { SourceContext } from "../renderer/job.ts";
import { type Chart, type Dependency, loadChart, readDependencies } from "./chart.ts";
import { type ChartBudget, directoryFiles, packageFiles } from "./chart-files.ts";

type Build = {
  readonly context: SourceContext;
  readonly passCredentials: boolean;
  readonly budget: ChartBudget;
};

/** The chart in a directory of the source, with what `helm dependency build` would add to it. */
export async function buildChart(build: Build, directory: Found, dependents: readonly string[] = []) {
  const { context, budget } = build;
  if (dependents.includes(directory.path)) {
    const loop = [...dependents, directory.path].map((path) => path || ".");
    throw invalidInput(`charts depend on each other in a loop: ${loop.join(" -> ")}`);
  }
  const chart = await loadChart(
    await directoryFiles(context.tree, directory, budget),
    directory.path,
    budget,
  );
  // Helm checks dependencies by name only, and Argo CD builds them only if Helm reports a missing name.
  if (chart.dependencies.every(({ name }) => chart.subcharts.some((each) => each.name === name)))
    return chart;

  const wanted = await lockedDependencies(chart);
  const kept = chart.subcharts.filter(
    (subchart) => !subchart.place.endsWith(".tgz") || wanted.some((each) => provides(subchart, each)),
  );
  const missing = wanted.filter((dependency) => !kept.some((subchart) => provides(subchart, dependency)));
  const list = chart.files.get("requirements.yaml") ?? chart.files.get("Chart.yaml");
  const fetched: Chart[] = await gather(
    missing.map((dependency) =>
      withinAsync(
        `${list?.place}: dependency ${dependency.name}`,
        obtain(build, dependency, directory.path, [...dependents, directory.path]),
      ),
    ),
  );
  // Aliases of one chart share one copy.
  const distinct = new Map(fetched.map((each) => [`${each.name} ${each.version}`, each]));
  return { ...chart, subcharts: [...kept, ...distinct.values()] };
}

export function allowsVersion(range: string, version: string): boolean {
  return range === "" || range === version || highestVersion(range, [version]) !== undefined;
}

function provides(subchart: Chart, { name, version, repository }: Dependency): boolean {
  return subchart.name === name && (!repository || allowsVersion(version, subchart.version));
}

async function lockedDependencies(chart: Chart): Promise<readonly Dependency[]> {
  const lockFile = chart.files.get("requirements.lock") ?? chart.files.get("Chart.lock");
  if (!lockFile) return chart.dependencies;
  const locked = (await readDependencies(lockFile)) ?? [];
  return chart.dependencies.map((dependency, index) => {
    // A lock has no aliases: only the position tells two uses of one chart apart.
    const entry = [...locked.slice(index), ...locked].find(
      ({ name, version }) => name === dependency.name && allowsVersion(dependency.version, version),
    );
    if (entry) return { ...dependency, version: entry.version };
    throw invalidInput(
      `${lockFile.place} is out of date for the dependency ${dependency.name}; run helm dependency update`,
    );
  });
}

async function obtain(build: Build, dependency: Dependency, parent: string, dependents: readonly string[]) {
  const { context, passCredentials, budget } = build;
  const { name, version, repository } = dependency;
  if (!repository) throw invalidInput("it has no repository, and is not in charts/");
  if (repository.startsWith("file://")) {
    const path = repository.slice("file://".length);
    if (path.startsWith("/")) throw invalidInput(`${path} leads outside the repository`);
    const directory = await lookUp(context.tree, joinPath(parent, path));
    if (directory?.type !== "directory") throw invalidInput(`${joinPath(parent, path)} is not a directory`);
    const local: Chart = await buildChart(build, directory, dependents);
    if (provides(local, dependency)) return local;
    throw invalidInput(`${directory.path} holds ${local.name} ${local.version}, not ${name} ${version}`);
  }
  const url = repositoryUrl(context, repository);
  // Unlike in a targetRevision, `1.2` is a range here.
  const range = version.replace(/^v?\d+(?:\.\d+)?$/, "$&.x") || "*";
  const resolved = await context.registries.resolveChart(url, name, range);
  const tree = await context.registries.chart(url, name, resolved, { passCredentials });
  const place = joinPath(parent, `charts/${name}`);
  return loadChart(await packageFiles(tree, place, budget), place, budget);
}

function repositoryUrl(context: SourceContext, repository: string): string {
  const name = /^(?:@|alias:)(.*)$/s.exec(repository)?.[1];
  if (name !== undefined) {
    const url = context.chartRepositoryNamed(name);
    if (url) return url;
    // `unavailable`, because registering the repository fixes this without a commit.
    throw new Failure("unavailable", `no chart repository is registered under the name ${name}`);
  }
  if (/^(?:https?|oci):\/\//i.test(repository)) return repository;
  throw new Failure("unsupported", "its repository must be http(s)://, oci://, file://, @name or alias:name");
}
