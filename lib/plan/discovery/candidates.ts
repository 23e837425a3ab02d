// What may be a root on one side of a checkout: a file of Applications, or a top. A top is a chart or an overlay
// that is applied from outside Git, by hand or by an Application that somebody made there.

import type { Application } from "../../argo/application/application.ts";
import { RESOURCES_FINALIZER } from "../../argo/application/finalizers.ts";
import { DEFAULT_NAMESPACE } from "../../argo/application/metadata.ts";
import type { Definition } from "../../desired/fleet/state.ts";
import { IN_CLUSTER } from "../../kube/identity.ts";
import { cleanPath } from "../../render/kustomize/paths.ts";
import type { RootSetting } from "./config.ts";
import type { Inventory } from "./inventory.ts";
import { includedBy, type Package } from "./packages.ts";
import { folderOf, isSample, isWithin, matchPaths, nameOf } from "./paths.ts";
import type { Snapshot } from "./snapshot.ts";

/** What a top's stand-in Application calls the checkout. The name can never resolve. */
export const CHECKOUT_URL = "https://checkout.invalid/top.git";

export type Candidate = {
  /** The same on both sides. */
  readonly key: string;
  /** The file itself, or the top's Chart.yaml or kustomization. */
  readonly file: string;
  /** Those in the file, or the Application that stands in for the one which applies the top. */
  readonly definitions: readonly Definition[];
  readonly top?: {
    readonly setting: RootSetting;
    /** The values files among which somebody has yet to choose, from the chart's folder. */
    readonly choices: readonly string[];
  };
  /** The user gave this very path. */
  readonly isNamed: boolean;
};

/** A path that the user gave. One from driftgate.yaml `isSettled`: a chart there needs no more values than it lists. */
export type NamedRoot = RootSetting & { readonly isSettled?: boolean };

/** Where to look. Without `roots`, that is the whole checkout. */
export type Search = { readonly roots?: readonly NamedRoot[]; isExcluded(path: string): boolean };

export function findCandidates(inventory: Inventory, { roots, isExcluded }: Search): Candidate[] {
  const { packages, files, emitters } = inventory;
  const named = (roots ?? []).flatMap((root) => {
    const marker = markerOfTop(root, inventory);
    return marker ? { root, marker } : [];
  });
  const searched = roots?.filter((root) => !named.some((each) => each.root === root)).map(({ path }) => path);
  const isSearched = matchPaths(searched ?? [""]);
  const isInScope = (path: string) => isSearched(path) && !isExcluded(path);

  const inScope = [...packages.values()].filter(({ marker }) => isInScope(marker));
  const included = includedBy(
    [...inScope, ...named.flatMap(({ root }) => packages.get(root.path) ?? [])],
    packages,
  );
  const isTop = ({ path, kind }: Package) =>
    kind !== "part" &&
    emitters.has(path) &&
    !included.has(path) &&
    !named.some(({ root }) => root.path === path);
  return [
    ...named.map(({ root, marker }, index) => {
      const repeats = named.slice(0, index).filter((earlier) => earlier.root.path === root.path).length;
      return topCandidate(root, marker, inventory, { isNamed: true, repeats });
    }),
    ...inScope.filter(isTop).map(({ path, marker }) => topCandidate({ path }, marker, inventory)),
    ...[...files]
      .filter(([file]) => isInScope(file) && !included.has(file))
      .map(([file, { definitions }]) => ({
        key: file,
        file,
        definitions,
        isNamed: !!searched?.includes(file),
      })),
  ];
}

/** The charts and overlays that no other includes, whether or not they give Applications. */
export function standalonePackages({ packages }: Inventory, isExcluded: Search["isExcluded"]): Package[] {
  const included = includedBy(packages.values(), packages);
  return [...packages.values()].filter(
    ({ kind, path, marker }) =>
      kind !== "part" && !included.has(path) && !isExcluded(marker) && !isSample(marker),
  );
}

/** Defined if a named path is to be rendered, and not searched. */
function markerOfTop(
  { path, helm }: NamedRoot,
  { packages, emitters, entries }: Inventory,
): string | undefined {
  // A folder such as `.` may hold Applications beside a kustomization of something else.
  if (!helm && !emitters.has(path) && [...emitters].some((each) => isWithin(each, path))) return undefined;
  const jsonnet = () =>
    entries.find((entry) => folderOf(entry.path) === path && entry.path.endsWith(".jsonnet"));
  return packages.get(path)?.marker ?? jsonnet()?.path;
}

/** Whether a named path, with its values files, is on this side. */
export function exists({ path, helm }: RootSetting, { entries }: Snapshot): boolean {
  const wanted = [
    path,
    ...(helm?.valueFiles ?? [])
      .filter((file) => !file.includes("://"))
      .map((file) => cleanPath(file.startsWith("/") ? "" : path, file)),
  ];
  return wanted.every((each) => {
    const matches = matchPaths(each === undefined ? [] : [each]);
    return entries.some((entry) => matches(entry.path));
  });
}

function topCandidate(
  { isSettled, ...setting }: NamedRoot,
  file: string,
  inventory: Inventory,
  { isNamed = false, repeats = 0 } = {},
): Candidate {
  const isChart = nameOf(file) === "Chart.yaml";
  const key = `${setting.path || "."}/${repeats > 0 ? ` (${repeats + 1})` : ""}`;
  const choices = isChart && !isSettled ? valuesFilesOf(setting.path, inventory) : [];
  return { key, file, definitions: [standIn(key, setting, isChart)], top: { setting, choices }, isNamed };
}

/** Whoever applies a top is taken to delete what leaves it, as the safer guess. */
function standIn(
  name: string,
  { path, helm, namespace = DEFAULT_NAMESPACE }: RootSetting,
  isChart: boolean,
): Application {
  const releaseName =
    nameOf(path)
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.join("-")
      .slice(0, 53) ?? "root";
  return {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { namespace: DEFAULT_NAMESPACE, name, finalizers: [RESOURCES_FINALIZER] },
    spec: {
      source: {
        repoURL: CHECKOUT_URL,
        path: path || ".",
        ...((isChart || helm) && { helm: { releaseName, ...helm } }),
      },
      destination: { server: IN_CLUSTER.server, namespace },
      syncPolicy: { automated: { prune: true, allowEmpty: true } },
    },
  };
}

const NOT_VALUES =
  /^(?:Chart|requirements|artifacthub.*|skaffold|helmfile|ct|catalog-info|mkdocs|questions|Taskfile|.*schema)\.ya?ml$/;

/** A chart's values files other than values.yaml. Those in `ci` are for the chart's own tests. */
function valuesFilesOf(chart: string, { entries, files, packages }: Inventory): string[] {
  const start = chart ? chart.length + 1 : 0;
  return entries
    .filter(({ path }) => isWithin(path, chart) && /\.ya?ml$/.test(path) && !files.has(path))
    .filter(({ path }) => folderOf(path) === chart || !packages.has(folderOf(path)))
    .map(({ path }) => path.slice(start))
    .filter((path) => !/^(?:values\.yaml$|(?:templates|crds|charts|ci|tests?|files)\/)|(?:^|\/)\./.test(path))
    .filter((path) =>
      // At a checkout's top, most YAML files have nothing to do with the chart.
      chart === "" ? /^(?:values\/|[^/]*values[^/]*$)/.test(path) : !NOT_VALUES.test(path),
    );
}
