// Doubts that a plan covers the whole checkout. The grave ones stop it, and the others are warnings.

import type { WorkingChange } from "../../../lib/adapters/checkout/working-change.ts";
import { sourcesOf } from "../../../lib/argo/application/application.ts";
import { remember } from "../../../lib/base/concurrency.ts";
import { equal } from "../../../lib/base/json.ts";
import { shellWord, someOf } from "../../../lib/base/printable.ts";
import { type Warning, warningsOf } from "../../../lib/base/warning.ts";
import { definitionOf, describeDefinition, idOf } from "../../../lib/desired/fleet/fleet.ts";
import type { Definition } from "../../../lib/desired/fleet/state.ts";
import { IN_CLUSTER } from "../../../lib/kube/identity.ts";
import type { Planned, PlannedInstallation } from "../../../lib/plan/change/plan-change.ts";
import { blankValuesOf } from "../../../lib/plan/discovery/blank-values.ts";
import { CHECKOUT_URL, standalonePackages } from "../../../lib/plan/discovery/candidates.ts";
import { CONFIG_FILE } from "../../../lib/plan/discovery/config.ts";
import { type ConfigVersions, warnOfVersions } from "../../../lib/plan/discovery/config-versions.ts";
import type { Discovery, FoundInstallation } from "../../../lib/plan/discovery/discover.ts";
import { likelyMirrors } from "../../../lib/plan/discovery/mirrors.ts";
import { folderOf, isSample } from "../../../lib/plan/discovery/paths.ts";
import { hasDifferences } from "../../../lib/plan/model/plan.ts";
import { describeBlankValues, rootLine, settingLine } from "../../../lib/views/config.ts";
import type { OpenCheckout } from "../../checkout/open.ts";
import { type CheckoutSettings, searchedBy } from "../../checkout/settings.ts";
import { setsOfAllClusters } from "./cluster-sets.ts";

export type Circumstances = {
  readonly working: WorkingChange;
  readonly checkout: OpenCheckout;
  readonly settings: CheckoutSettings;
  readonly discoveries: readonly Discovery[];
  /** The installations that were planned, in the plan's order. */
  readonly found: readonly FoundInstallation[];
  /** Whether flags ask for only a part of the checkout. */
  readonly isNarrowed: boolean;
};

const MAX_CANDIDATES_SHOWN = 10;

/** Throws for a plan that would look complete and is not. Gives the lesser doubts as warnings. */
export function checkPlan(planned: Planned, circumstances: Circumstances): Warning[] {
  for (const [index, installation] of planned.installations.entries())
    refuseDuplicates(installation, circumstances.found[index]);
  refuseUnlisted(planned, circumstances);
  if (planned.plan.applications.length === 0) refuseEmpty(circumstances);
  const blind = planned.installations.flatMap(({ head }) => setsOfAllClusters(head.state));
  return [
    ...checkUrls(planned, circumstances),
    ...checkSent(planned, circumstances),
    ...warnOfLeftOut(planned, circumstances),
    ...warnOfIdleCharts(planned, circumstances),
    ...warningsOf(
      "several-installations",
      circumstances.discoveries.flatMap(({ reason, installations }) =>
        reason && installations.length > 1
          ? `${reason}, so the checkout is planned as ${installations.length} Argo CD installations; driftgate init writes them down`
          : [],
      ),
    ),
    ...warningsOf("no-clusters", [
      ...new Set(
        blind.map((state) => `no cluster is known, so ApplicationSet ${idOf(state)} sees only in-cluster`),
      ),
    ]),
  ];
}

function refuseEmpty({ checkout }: Circumstances): never {
  const packages = standalonePackages(checkout.inventories.head, checkout.isExcluded).map(
    ({ path }) => path || ".",
  );
  const others =
    packages.length > 0
      ? `\nThere are charts or overlays that define none: ${someOf(packages, MAX_CANDIDATES_SHOWN)}. ` +
        `To plan each by itself, run driftgate init, or ${settingLine({ roots: packages.slice(0, 1) })}`
      : "";
  throw new Error(
    `found no Application; name the file that holds the top one with --root, which may be outside the checkout${others}`,
  );
}

/** If a change is read by nothing, the Applications may know this repository by another URL, or follow another branch. */
function checkUrls(
  { plan, installations, unexplained }: Planned,
  { working, checkout }: Circumstances,
): Warning[] {
  if (unexplained.length === 0) return [];
  const definitions = installations
    .flatMap(({ head: { state } }) => [...state.applications.values(), ...state.sets.values()])
    .map(definitionOf);
  const mirrors = likelyMirrors(definitions, checkout.inventories.head, (repoURL) =>
    checkout.isLocal({ repoURL }),
  );
  const [mirror] = mirrors;
  const remedy =
    mirror &&
    `if ${someOf(mirrors)} is this repository, pass --repo ${shellWord(`${mirror}=.`)}, or ${settingLine({ urls: mirrors })}`;
  const revisions = definitions
    .flatMap((definition) => (definition.kind === "Application" ? sourcesOf(definition.spec) : []))
    .filter((source) => source.repoURL !== CHECKOUT_URL && checkout.isLocal(source))
    .map(({ targetRevision }) => targetRevision || "HEAD");
  if (checkout.wasFollowed() || hasDifferences(plan) || (!remedy && revisions.length === 0))
    return warningsOf("likely-mirror", remedy ? [remedy] : []);
  throw new Error(
    `no source reads this checkout (${working.remotes.join(", ") || "it has no remote"}) on HEAD, the current or the default branch; ` +
      (remedy ??
        `its sources read ${someOf([...new Set(revisions)])}. If the change is for one of those branches, name it with --into`),
  );
}

/** If a change is read by nothing, its reader may be among the Applications that go to another cluster and are in no plan. */
function checkSent({ plan, installations, unexplained }: Planned, { found }: Circumstances): Warning[] {
  if (unexplained.length === 0) return [];
  const planned = new Set(
    installations
      .flatMap(({ head: { state } }) => [...state.applications.values(), ...state.sets.values()])
      .map((state) => definitionOf(state).metadata.name),
  );
  const lost = found
    .flatMap(({ roots }) => roots.flatMap(({ head }) => head?.sent ?? []))
    .find(({ objects }) => objects.some(({ metadata }) => !planned.has(metadata.name ?? "")));
  if (!lost) return [];
  const { name, server } = lost.sender.spec.destination ?? {};
  const home = name ? { name, server: IN_CLUSTER.server } : { name: IN_CLUSTER.name, server: server ?? "" };
  const message =
    `${describeDefinition(lost.sender)} deploys Applications to ${name || server}, so they are not planned, and they may read ${unexplained[0]}. ` +
    `If Argo CD runs in that cluster, ${settingLine({ clusters: [home] })}`;
  if (!hasDifferences(plan)) throw new Error(message);
  return warningsOf("unplanned-definition", [message]);
}

/** Once driftgate.yaml lists the roots, a new cluster's folder would otherwise stay out of every plan. */
function refuseUnlisted({ unexplained }: Planned, { checkout, settings, isNarrowed }: Circumstances): void {
  const { files, packages, emitters } = checkout.inventories.head;
  const isSearched = searchedBy(settings);
  const defines = (file: string) =>
    files.has(file) || (packages.get(folderOf(file))?.marker === file && emitters.has(folderOf(file)));
  const isNew = (file: string) => !checkout.inventories.base.entries.some(({ path }) => path === file);
  const unlisted = unexplained.filter(
    (file) =>
      defines(file) && isNew(file) && !isSearched(file) && !settings.isExcluded(file) && !isSample(file),
  );
  if (isNarrowed || unlisted.length === 0) return;
  throw new Error(
    `nothing under the roots of ${CONFIG_FILE} leads to the new Applications in ${someOf(unlisted)}. ` +
      `List them there, as driftgate init --force does, or if nobody applies them, ${settingLine({ exclude: unlisted })}`,
  );
}

function warnOfIdleCharts({ plan }: Planned, { discoveries }: Circumstances): Warning[] {
  const paths = plan.unreadManifests?.length ? discoveries.flatMap(({ idle }) => idle) : [];
  return warningsOf(
    "unplanned-definition",
    paths.map(
      (path) =>
        `${path} gives no Application with its default values; if it is applied with others, ${rootLine({ path, helm: { valueFiles: ["FILE"] } })}`,
    ),
  );
}

function warnOfLeftOut({ unexplained }: Planned, { discoveries }: Circumstances): Warning[] {
  const files = discoveries.flatMap(({ leftOut }) => leftOut);
  const message = `taken as switched off, since their folder's kustomization does not list them: ${someOf(files)}. If one is applied by hand, list it under roots in ${CONFIG_FILE}`;
  return warningsOf("unplanned-definition", unexplained.length > 0 && files.length > 0 ? [message] : []);
}

function refuseDuplicates({ duplicates }: PlannedInstallation, found: FoundInstallation | undefined): void {
  const firsts = new Map<string, Definition>();
  const inFiles = found?.starts.head.roots.find((definition) => {
    const first = remember(firsts, describeDefinition(definition), () => definition);
    return !equal(first.spec, definition.spec);
  });
  const duplicate = inFiles ? describeDefinition(inFiles) : duplicates[0];
  if (!duplicate) return;
  const places = (found?.roots ?? []).flatMap(({ head }) =>
    head && [...head.definitions, ...head.rendered].some((each) => describeDefinition(each) === duplicate)
      ? (head.top?.setting.path ?? head.file)
      : [],
  );
  const installations = Object.fromEntries(places.map((place) => [place, { roots: [place] }]));
  const remedy =
    places.length > 1
      ? `. If they are for different Argo CD installations, ${settingLine({ installations })}`
      : "";
  throw new Error(
    `${duplicate} is defined twice, ${inFiles ? "in" : "below"} ${places.join(" and ")}; rename or remove one${remedy}`,
  );
}

export async function warnOfBlankValues({ found, checkout }: Circumstances): Promise<Warning[]> {
  const roots = found.flatMap(({ roots }) => roots.flatMap(({ head }) => head ?? []));
  const blanks = await blankValuesOf(roots, checkout.inventories.head);
  return warningsOf("blank-values", blanks.map(describeBlankValues));
}

export function warnOfSettings(versions: ConfigVersions): Warning[] {
  const head = versions.head.config;
  const clusters = [head, ...Object.values(head.installations ?? {})].flatMap(
    (section) => section.clusters ?? [],
  );
  const guessed = clusters.flatMap((cluster) =>
    typeof cluster !== "string" && cluster.guessed ? cluster.name : [],
  );
  const guesses = `${CONFIG_FILE}: the clusters ${someOf([...new Set(guessed)])} are guesses, so Argo CD may have other applications than these`;
  return [
    ...warningsOf("guessed-clusters", guessed.length > 0 ? [guesses] : []),
    ...warnOfVersions(versions, ["allow", "plugins", "failOn", "waivers"]),
  ];
}
