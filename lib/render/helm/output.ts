import { within } from "../../base/failure.ts";
import { type ManifestInFile, toManifests } from "../../kube/manifest.ts";
import { readDocuments } from "../../kube/yaml/documents.ts";
import { joinPath } from "../../repository/tree.ts";
import type { Chart } from "./chart.ts";
import { allowsVersion } from "./dependencies.ts";

/** The place of a file that Helm calls `shop/charts/cache/templates/service.yaml`, after names and aliases. */
export function templateFileOf(chart: Chart, helmPath: string): string | undefined {
  const path = helmPath.slice(helmPath.indexOf("/") + 1);
  const name = /^charts\/([^/]+)\//.exec(path)?.[1];
  if (name === undefined) return chart.files.get(path)?.place;
  const dependency = chart.dependencies.find((each) => (each.alias || each.name) === name);
  const named = chart.subcharts.filter((each) => each.name === (dependency?.name ?? name));
  const subchart = named.find((each) => allowsVersion(dependency?.version ?? "", each.version)) ?? named[0];
  return subchart && templateFileOf(subchart, path.slice("charts/".length));
}

/** Output lines do not map to template lines, so each object is attributed to line 1 of its template. */
export function readOutput(chart: Chart, output: string): ManifestInFile[] {
  let file = joinPath(chart.place, "Chart.yaml");
  // A file in crds/ has one comment, however many documents it holds.
  return output.split(/(?<![^\n])(?=---\n# Source: )/).flatMap((part) => {
    file = templateFileOf(chart, /^---\n# Source: (.*)/.exec(part)?.[1] ?? "") ?? file;
    return within(file, () =>
      [...readDocuments(part, "its output")].flatMap(({ value }) => toManifests(value)),
    ).map((manifest) => ({ manifest, file, line: 1 }));
  });
}
