// Runs many scenarios at once in one Argo CD.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../../../cli/commands/demo/git-server.ts";
import { type Manifest, namespace } from "../manifests.ts";
import type { Observation, Recording } from "../recording.ts";
import type { Scenario, Side } from "../scenario.ts";
import { errorsOf, isSkipped, messageOf, operationOf } from "./applications.ts";
import type { ArgoCd } from "./argo-cd.ts";
import type { LiveObject } from "./cluster.ts";
import { applicationsIn, observe } from "./observe.ts";
import { type Batch, type Snapshot, settle, syncByHand } from "./settle.ts";

export type Result =
  | { readonly scenario: Scenario; readonly problem: string }
  | {
      readonly scenario: Scenario;
      readonly observed: Omit<Recording, "argoCd" | "scenario">;
      /** Argo CD's own words for each failure. They hold temporary paths, so no recording has them. */
      readonly messages: readonly string[];
    };

async function commit(repositories: string, scenario: Scenario, side: Side): Promise<void> {
  const folder = join(repositories, `${scenario.name}.git`);
  mkdirSync(folder, { recursive: true });
  if (side === "before") await git(folder, "init", "--initial-branch=main");
  else for (const path of Object.keys(scenario.before.files)) rmSync(join(folder, path));
  for (const [path, content] of Object.entries(scenario[side].files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  await git(folder, "add", "--all");
  await git(folder, "commit", "--message", side);
}

/** Argo CD sees a commit and the roots in it at one instant, since its controllers are stopped in between. */
async function moveTo(side: Side, argo: ArgoCd, repositories: string, scenarios: readonly Scenario[]) {
  await argo.stopControllers();
  for (const scenario of scenarios) await commit(repositories, scenario, side);
  const rootsOf = (of: Side, identify: (root: Manifest) => string) =>
    new Map(
      scenarios.flatMap((scenario) => scenario[of].roots.map((root) => [identify(root), root] as const)),
    );
  const missingFrom = (other: Side, of: Side, identify: (root: Manifest) => string) => {
    const others = rootsOf(other, identify);
    return [...rootsOf(of, identify)].flatMap(([id, root]) => (others.has(id) ? [] : [root]));
  };
  const byName = ({ kind, metadata }: Manifest) => `${kind} ${metadata.name}`;
  const applied =
    side === "before"
      ? [...scenarios.map(({ name }) => namespace(name)), ...rootsOf("before", byName).values()]
      : missingFrom("before", "after", JSON.stringify);
  const deleted = side === "before" ? [] : missingFrom("after", "before", byName);
  if (applied.length > 0) await argo.kubectl(["apply", "-f", "-"], applied);
  if (deleted.length > 0) await argo.kubectl(["delete", "--wait=false", "-f", "-"], deleted);
}

const isUnsynced = (app: LiveObject) => operationOf(app).phase !== "Succeeded";

const didNothing = ({ applications }: Observation) =>
  Object.values(applications).every(({ sync, lifecycle }) => sync === "none" && lifecycle !== "deleted");

/** `repositories` is the folder that the Git server serves. */
export async function runBatch(
  argo: ArgoCd,
  repositories: string,
  scenarios: readonly Scenario[],
): Promise<Result[]> {
  const names = scenarios.map(({ name }) => name).sort((a, b) => b.length - a.length);
  const problems = new Map<string | undefined, string>();
  const batch: Batch = {
    argo,
    scenarioOf(object) {
      const { namespace = "argocd", name } = object.metadata;
      const place = namespace === "argocd" ? `${name} ${object.apiVersion}` : namespace;
      const owner = names.find((each) => place.includes(each));
      return problems.has(owner) ? undefined : owner;
    },
    giveUp(object, cause) {
      const owner = batch.scenarioOf(object);
      if (owner) problems.set(owner, cause);
    },
  };
  const partOf = (snapshot: Snapshot, { name }: Scenario) => ({
    ...snapshot,
    objects: snapshot.objects.filter((object) => batch.scenarioOf(object) === name),
  });

  console.log("  syncing the first commits");
  await moveTo("before", argo, repositories, scenarios);
  const first = await settle(batch, names);
  const before = await syncByHand(batch, applicationsIn(first).filter(isUnsynced));
  for (const app of applicationsIn(before).filter(isUnsynced))
    batch.giveUp(app, `the state before the change does not sync: ${messageOf(app)}`);

  console.log("  syncing the changes");
  await moveTo("after", argo, repositories, scenarios);
  const after = await settle(batch, names);
  const automatic = (scenario: Scenario) =>
    observe(scenario, partOf(before, scenario), partOf(after, scenario));

  console.log("  syncing by hand where no sync started");
  const idle = scenarios.filter((scenario) => didNothing(automatic(scenario)));
  const waiting = idle.flatMap((scenario) => applicationsIn(partOf(after, scenario)));
  const last = await syncByHand(
    batch,
    waiting.filter((app) => !isSkipped(app)),
  );

  return scenarios.map((scenario) => {
    const problem = problems.get(scenario.name);
    if (problem) return { scenario, problem };
    const byHand = observe(scenario, partOf(after, scenario), partOf(last, scenario));
    const messages = applicationsIn(partOf(last, scenario)).flatMap((app) => [
      ...errorsOf(app),
      ...(isUnsynced(app) ? [messageOf(app)] : []),
    ]);
    const observed = { ...automatic(scenario), byHand: didNothing(byHand) ? undefined : byHand };
    return { scenario, observed, messages };
  });
}
