import { invalidInput } from "../../base/failure.ts";
import { parsePath, readPath, writePath } from "../../base/field-path.ts";
import { isList, type JsonObject, textAt } from "../../base/json.ts";
import { mergePatchBetween } from "../../base/merge-patch.ts";
import { refersTo, scopesOf } from "../../dataflow/oam/scopes.ts";
import { bareReference, objectKey } from "../../kube/identity.ts";
import type { Membership, Result } from "../../sync/record.ts";
import { readable } from "./cluster.ts";
import { type BasePass, type Pass, resultFor } from "./context.ts";
import type { Wanted } from "./desired.ts";
import { catchAsResult } from "./write.ts";

const keyOf = ({ scope, path, workload }: Membership) => `${objectKey(scope)} ${path} ${objectKey(workload)}`;

async function membershipsOf(
  objects: readonly Wanted[],
  { desired, context, journal }: Pass,
): Promise<Membership[]> {
  const memberships: Membership[] = [];
  for (const { manifest, at } of objects) {
    for (const { workloadRefsPath: path, ...scope } of scopesOf(manifest)) {
      const served = await context.clusterReader.kind(
        journal.record.server,
        scope,
        context.fleet.installation,
      );
      const { plural, namespaced } = served ?? desired.kindOf(scope);
      const namespace = namespaced ? at.namespace : undefined;
      memberships.push({
        scope: { ...scope, plural, ...(namespace && { namespace }) },
        path,
        workload: bareReference(at),
      });
    }
  }
  return memberships;
}

/** Adds each workload, even if held, to its scopes outside Git. Without `heals`, skips scopes that it joined before. */
export async function joinScopes(
  objects: readonly Wanted[],
  { heals }: { heals: boolean },
  pass: Pass,
): Promise<Result[]> {
  const { journal } = pass;
  const results: Result[] = [];
  for (const membership of await membershipsOf(objects, pass)) {
    const { memberships, operation } = journal.record;
    const isKnown = memberships.some((known) => keyOf(known) === keyOf(membership));
    if (isKnown && !heals && operation?.phase !== "Running") continue;
    if (!isKnown) {
      journal.note({ memberships: [...memberships, membership] });
      await journal.save();
    }
    const result = await edit(membership, "in", pass);
    if (result) results.push(result);
  }
  return results;
}

export async function leaveOldScopes(pass: Pass): Promise<boolean> {
  return leaveScopes(await membershipsOf(pass.desired.objects, pass), pass);
}

/** Removes workloads from every scope except those in `staying`. False if any removal did not succeed. */
export async function leaveScopes(staying: readonly Membership[], visit: BasePass): Promise<boolean> {
  const { journal } = visit;
  const kept = new Set(staying.map(keyOf));
  for (const membership of journal.record.memberships.filter((each) => !kept.has(keyOf(each)))) {
    const result = await edit(membership, "out", visit);
    if (result && result.action !== "update") return false;
    journal.note({ memberships: journal.record.memberships.filter((each) => each !== membership) });
  }
  return true;
}

async function edit(membership: Membership, wanted: "in" | "out", { cluster, results }: BasePass) {
  const { scope, workload } = membership;
  const result = await catchAsResult(scope, { isSecret: false }, async () => {
    const live = readable(await cluster.read(scope));
    if (!live) return wanted === "in" ? resultFor(scope, "wait", "the scope does not exist") : undefined;
    const patch = membershipPatch(live, membership, wanted);
    if (!patch) return undefined;
    await cluster.patch(scope, patch);
    return resultFor(
      scope,
      "update",
      `${workload.kind} ${workload.name} ${wanted === "in" ? "joins" : "leaves"}`,
    );
  });
  if (result) results.set(keyOf(membership), result);
  return result;
}

/** The merge patch that adds a workload to a scope's list, or removes it. Undefined if nothing would change. */
function membershipPatch(scope: JsonObject, { path, workload }: Membership, wanted: "in" | "out") {
  const steps = parsePath(path);
  const members = readPath(scope, steps) ?? [];
  if (!isList(members)) throw invalidInput(`${path} is not a list`);
  const others = members.filter((member) => !refersTo(member, workload));
  if (others.length < members.length === (wanted === "in")) return undefined;
  const { apiVersion, kind, name } = workload;
  const list = wanted === "in" ? [...members, { apiVersion, kind, name }] : others;
  // The patch replaces the whole list, so it must fail if somebody has changed the scope since it was read.
  const metadata = { resourceVersion: textAt(scope, "metadata", "resourceVersion") ?? "" };
  return { ...mergePatchBetween(scope, writePath(scope, steps, list)), metadata };
}
