import {
  type Application,
  checkedSources,
  mayDefineApplications,
} from "../../argo/application/application.ts";
import { type Target, targetOf } from "../../argo/application/revision.ts";
import { concernsSet } from "../../argo/appset/triggers.ts";
import { destinationServer } from "../../argo/installation/clusters.ts";
import { remember } from "../../base/concurrency.ts";
import { equal } from "../../base/json.ts";
import { watchKeyOf } from "../../desired/evaluate.ts";
import { findKinds, loadCatalog } from "../../desired/kinds.ts";
import { typeName } from "../../kube/catalog.ts";
import { applicationId } from "../../kube/identity.ts";
import { planChange } from "../../plan/change/plan-change.ts";
import { type Definition, NO_CHILDREN, type PlanPorts, type Stored } from "../../plan/change/ports.ts";
import { sourcesIn } from "../../plan/change/touched.ts";
import type { Plan } from "../../plan/model/plan.ts";
import { changedFiles } from "../../repository/changed-files.ts";
import { type Repository, sameRepository } from "../../repository/repository-url.ts";
import { lookUp, type Tree } from "../../repository/tree.ts";
import type { World } from "../clusters/context.ts";
import { observedState } from "../clusters/observed.ts";
import { contained } from "../ports/contained.ts";
import type { Ports } from "../ports/ports.ts";
import { storedVersion } from "../publish/revision-plan.ts";
import { definitionOf, ownerOf, parentOf } from "../state/fleet.ts";
import type { ApplicationRecord, DefinitionRecord } from "../state/records.ts";
import { publishedRevision } from "../state/revisions.ts";

type CommitChange = {
  readonly repository: Repository;
  /** The targetRevisions that the change stands for: the base branch, and `HEAD` if that is the default. */
  readonly branches: readonly string[];
  readonly base: string;
  readonly head: string;
};

const MAX_FILES_SEARCHED = 200;

/** What the fleet would do if those branches moved from one commit to the other. Nothing becomes current. */
export async function planCommits(ports: Ports, world: World, change: CommitChange): Promise<Plan> {
  const { repository, branches } = change;
  const isRepository = new Map<string, boolean>();
  const follows = ({ registry, revision, repository: { url } }: Target) =>
    !registry &&
    branches.includes(revision.replace(/^refs\/heads\//, "")) &&
    remember(isRepository, url, () => sameRepository(repository.url, url));
  const { applications, sets } = world.fleet;
  const roots = [...applications.values(), ...sets.values()]
    .filter(({ origin, removal }) => origin.kind === "direct" && !removal)
    .map((record) => ({ definition: definitionOf(record) }));
  const sideAt = async (commit: string) => {
    const tree = await world.repositories.tree(targetOf({ repoURL: repository.url }), commit);
    return { label: commit, commit, tree, roots };
  };
  const [base, head] = [await sideAt(change.base), await sideAt(change.head)];

  const planPorts: PlanPorts = {
    ...ports,
    workshop: world,
    now: ports.clock.now,
    serverOf: ({ spec }, clusters) => destinationServer(spec.destination, clusters),
    async kinds(server, types) {
      const found = await findKinds({ application: "", server, types }, world);
      const kindOf = await loadCatalog([], found, world);
      return new Map(
        types.flatMap((type) =>
          Object.hasOwn(found, typeName(type)) ? [[typeName(type), kindOf(type)]] : [],
        ),
      );
    },
    see: (old) => observedState(ports.store, old),
    contain: (work) => contained(work, ports.log, { repository: repository.url }),
    stored: storedKnowledge(ports, world, { repository, follows, base: change.base }),
  };
  const { plan } = await planChange(
    { base, head, files: changedFiles(base.tree, head.tree), follows },
    planPorts,
  );
  return {
    ...plan,
    notes: [...plan.notes, ...(await describeUnrendered(plan.unread, [head.tree, base.tree]))],
  };
}

/** The service starts from what is registered, so it cannot tell what a change to such a file will do. */
async function describeUnrendered(unread: readonly string[], trees: readonly Tree[]): Promise<string[]> {
  async function definesApplications(path: string, tree: Tree): Promise<boolean> {
    const found = await lookUp(tree, path).catch(() => undefined);
    return found?.type === "file" && mayDefineApplications(await tree.read(found.id));
  }
  const notes = unread
    .filter((path) => /\.(?:ya?ml|json)$/.test(path))
    .slice(0, MAX_FILES_SEARCHED)
    .map(async (path) =>
      (await Promise.all(trees.map((tree) => definesApplications(path, tree)))).includes(true)
        ? `${path} defines an Application or set that no application renders, so what applying it would do is not in this plan; driftgate plan shows that`
        : [],
    );
  return (await Promise.all(notes)).flat();
}

function storedKnowledge(
  { store, log }: Ports,
  world: World,
  { repository, follows, base }: { repository: Repository; follows(target: Target): boolean; base: string },
): Stored {
  const { fleet } = world;
  const recordOf = ({ metadata }: Application) => fleet.applications.get(applicationId(metadata));

  function mayRead(application: Application): boolean {
    const record = recordOf(application);
    // A remote base may lead back into the changed repository.
    if (!record || !equal(record.application.spec, application.spec) || record.checked?.uses?.moving)
      return true;
    return sourcesIn({ application }, { follows }).length > 0;
  }

  /** A parent may have lost its last child since the merge base. The trees tell, with no render. */
  async function differsAtBase({ application, checked, problem }: ApplicationRecord): Promise<boolean> {
    const { watch, sources: stored } = checked ?? {};
    // After an outage, what is published may be older than the merge base.
    if (!watch || !stored) return problem?.kind === "unavailable";
    const keyAtBase = async () => {
      const sources = checkedSources(application.spec).map((source, index) => {
        const target = targetOf(source);
        return { source, target, commit: follows(target) ? base : (stored[index]?.commit ?? "") };
      });
      return watchKeyOf(watch.paths, { server: "", sources }, world);
    };
    return watch.key !== (await contained(keyAtBase(), log, { repository: repository.url }));
  }

  function offspring({ kind, metadata }: Definition): Definition[] {
    const makerOf = (record: DefinitionRecord) =>
      kind === "Application" ? parentOf(record) : "application" in record && ownerOf(record);
    return [...fleet.applications.values(), ...fleet.sets.values()]
      .filter((record) => !record.removal && makerOf(record) === applicationId(metadata))
      .map(definitionOf);
  }

  return {
    mayRead,
    async children(application) {
      const record = recordOf(application);

      if (!record || !equal(record.application.spec, application.spec)) return undefined;
      if (!record.published?.hasChildren)
        return !mayRead(application) || (record.published && !(await differsAtBase(record)))
          ? NO_CHILDREN
          : undefined;
      // The merge base may be older than what is stored.
      return mayRead(application) ? undefined : (await publishedRevision(store, record))?.children;
    },
    generated(set) {
      const id = applicationId(set.metadata);
      if (!equal(fleet.sets.get(id)?.set, set) || concernsSet(set.spec, "push", [repository.url]))
        return undefined;
      return offspring(set).filter((definition) => definition.kind === "Application");
    },
    offspring,
    async lastGood(application) {
      const record = recordOf(application);
      const revision = record && (await publishedRevision(store, record));
      return revision && storedVersion(application, revision, store, world);
    },
  };
}
