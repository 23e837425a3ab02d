import { allFinished } from "../../base/concurrency.ts";
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { equal } from "../../base/json.ts";
import type { Resolved } from "../../desired/evaluate.ts";
import { gatherInputs, watchKeyOf } from "../../desired/evaluate.ts";
import { checkKinds, kindsStand } from "../../desired/kinds.ts";
import { startUsage, usesOf } from "../../desired/workshop.ts";
import { schemaIdsIn } from "../../kube/definitions.ts";
import { timestamp } from "../../kube/manifest.ts";
import { guardOf, hasSameCommits, specKeyOf, standsAsChecked } from "../clusters/context.ts";
import { contained } from "../ports/contained.ts";
import type { Reconciled } from "../state/batch-store.ts";
import { currentCommits, idOf } from "../state/fleet.ts";
import type { ApplicationRecord, Checked, Revision } from "../state/records.ts";
import { publishedRevision } from "../state/revisions.ts";
import { writeAll } from "../state/write-all.ts";
import { changedConsumers } from "./depend.ts";
import { publish, type TaskContext } from "./publish.ts";
import { noteChange, report, type State } from "./report.ts";
import { changedClaims, claimedIn, claimsOfRevision, type Draft, draftRevision } from "./revision.ts";
import { planRevision } from "./revision-plan.ts";

/** The pipeline for one application, from its resolved commits on: inputs, render, own, record. */
export async function reconcileApplication(
  record: ApplicationRecord,
  resolved: Resolved | Failure,
  context: TaskContext,
): Promise<Reconciled> {
  const state = await update(record, resolved, context);
  return { record: state.record, entry: await report(state, context) };
}

/** The two proofs that need no file: refs, then trees. The third is in `update`. */
export async function isUnaffected(
  record: ApplicationRecord,
  resolved: Resolved | Failure,
  { world, ports }: TaskContext,
): Promise<boolean> {
  const { uses, watch } = record.checked ?? {};
  if (!(await standsAsChecked(record, resolved, world)) || uses?.moving) return false;
  if (hasSameCommits(record, resolved, world)) return true;
  if (!watch || resolved instanceof Failure) return false;
  const key = watchKeyOf(watch.paths, resolved, world);
  return watch.key === (await contained(key, ports.log, { application: idOf(record) }));
}

async function update(
  record: ApplicationRecord,
  resolved: Resolved | Failure,
  context: TaskContext,
): Promise<State> {
  const { application, checked: before } = record;
  const { world, lease, ports } = context;
  const guarded = <T>(work: Promise<T>) => contained(work, ports.log, { application: idOf(record) });
  const ofSpec = { fence: lease.fence, specKey: specKeyOf(record, world) };
  if (resolved instanceof Failure) return pin(record, resolved, ofSpec, context);

  const usage = startUsage();
  const inputs = await guarded(gatherInputs(application, resolved, world, usage));
  const sources = resolved.sources.map(({ target, commit }) => ({ pointer: target.id, commit }));
  const ofCommits = { ...ofSpec, sources, uses: await usesOf(usage, resolved.server, world) };
  if (inputs instanceof Failure) return pin(record, inputs, ofCommits, context);
  const isSame =
    inputs.key === before?.inputKey &&
    ofSpec.specKey === before.specKey &&
    equal(ofCommits.uses, before.uses) &&
    (await kindsStand(record, world));
  if (isSame && !record.intent) return { record };

  const previous = await publishedRevision(ports.store, record);
  const draft = await guarded(draftRevision(record, { resolved, inputs, previous, usage }, context));
  // Noted for a failure too, since a CRD that comes later may mend it.
  const kinds = await checkKinds(
    { application: idOf(record), server: resolved.server, types: usage.types },
    world,
  );
  const checked = { ...ofCommits, inputKey: inputs.key, watch: inputs.watch, kinds };
  return draft instanceof Failure
    ? pin(record, draft, checked, context)
    : advance({ record, revision: previous }, draft, checked, context);
}

/** Makes a draft the current revision. */
async function advance(before: State, draft: Draft, checked: Checked, context: TaskContext): Promise<State> {
  const { record, revision: previous } = before;
  const { store } = context.ports;
  const essence = (revision?: Revision) =>
    revision &&
    digest([
      revision.render,
      revision.spec,
      revision.sharedIgnores,
      revision.server,
      revision.warnings,
      revision.notes,
      revision.renderers,
      revision.children,
      revision.formerSchemas,
    ]);
  const changed = changedClaims(previous, draft.revision);
  // An edited comment, or a repair back to the last good content, makes no new entry in the history.
  const kept = changed.length === 0 && essence(previous) === essence(draft.revision) ? previous : undefined;
  const revision = kept ?? draft.revision;
  const stored = new Set(schemaIdsIn(record.published?.defines?.kinds ?? {}));
  await writeAll(
    [...draft.schemas].filter(([id]) => !stored.has(id)),
    ([id, schema]) => store.putSchema(id, schema),
  );
  if (!kept) {
    const { rendered: objects, kindOf } = draft;
    const next = { application: record.application, server: revision.server, objects, kindOf };
    // None of them counts until the application points to the revision, so their order is free.
    await allFinished([
      planRevision(previous, next, context).then((plan) =>
        store.putRevisionPlan(idOf(record), revision.number, plan),
      ),
      store.putRender(revision.render, objects),
      store.putRevision(idOf(record), revision),
    ]);
  }

  const { application, origin } = record;
  const { dependency } = draft;
  const published = {
    number: revision.number,
    commits: draft.revision.revisions,
    guard: guardOf(application),
    ...(revision.children && { hasChildren: true as const }),
    ...(Object.keys(draft.definitions).length > 0 && {
      defines: { server: revision.server, kinds: draft.definitions },
    }),
  };
  const after = noteChange(
    before,
    { record: { application, origin, checked, published, dependency }, revision },
    !kept || !!record.problem || !equal(dependency, record.dependency),
    context,
  );
  const touched = claimsToWrite(
    record,
    [...changed, ...changedConsumers(record.dependency, dependency)],
    revision,
  );
  try {
    await publish({ before: record, after, touched, claims: draft.claims }, context);
    return { record: after, revision };
  } catch (error) {
    // The store refused a claim, so put back the others.
    if (error instanceof Failure) return pin({ ...record, intent: touched }, error, checked, context);
    throw error;
  }
}

/** Records a failure. The last good revision and its ownership stay, at the commits that they were last good for. */
async function pin(
  record: ApplicationRecord,
  failure: Failure,
  attempted: Checked,
  context: TaskContext,
): Promise<State> {
  const { ports, world } = context;
  const { application, origin } = record;
  const { kind, message } = failure;
  const checked = kind === "unavailable" ? { fence: attempted.fence, specKey: attempted.specKey } : attempted;
  const known =
    record.problem?.kind === kind && record.problem.message === message ? record.problem : undefined;
  const basis = (of?: Checked) => [
    of?.specKey ?? null,
    of?.inputKey ?? null,
    !!of?.sources,
    of?.uses ?? null,
    of?.kinds ?? null,
  ];
  if (known && !record.intent && equal(basis(record.checked), basis(checked))) return { record };

  const revision = await publishedRevision(ports.store, record);
  // The guard's mode is not pinned: it must be possible to switch it off while Git is broken.
  const published = revision && {
    ...record.published,
    number: revision.number,
    commits: currentCommits(record, world.fleet.pointers) ?? revision.revisions,
    guard: guardOf(application),
  };
  const problem = known ?? { kind, message, since: timestamp(ports.clock.now()) };
  const unfinished = claimsToWrite(record, [], revision);
  const { claims = [], dependency } =
    revision && (unfinished.length > 0 || record.dependency)
      ? await claimsOfRevision(application, revision, ports.store, world)
      : {};
  const after = noteChange(
    { record, revision },
    { record: { application, origin, checked, published, problem, dependency }, revision },
    !known || !equal(dependency, record.dependency),
    context,
  );
  const touched = [...new Set([...unfinished, ...changedConsumers(record.dependency, dependency)])];
  await publish({ before: record, after, touched, claims }, context);
  return { record: after, revision };
}

function claimsToWrite(
  record: ApplicationRecord,
  changed: readonly string[],
  revision: Revision | undefined,
): string[] {
  const modeChanged = record.published?.guard !== guardOf(record.application);
  const all = modeChanged ? claimedIn(revision).map(({ id }) => id) : [];
  return [...new Set([...(record.intent ?? []), ...changed, ...all])];
}
