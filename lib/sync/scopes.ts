import { invalidInput } from "../base/failure.ts";
import { parsePath, readPath, writePath } from "../base/field-path.ts";
import { isList, type JsonObject, textAt } from "../base/json.ts";
import { mergePatchBetween } from "../base/merge-patch.ts";
import { refersTo } from "../dataflow/oam/scopes.ts";
import type { Membership } from "./record.ts";

/** The merge patch that puts a workload into a scope's list or takes it out, unless that is so already. */
export function membershipPatch(scope: JsonObject, { path, workload }: Membership, wanted: "in" | "out") {
  const steps = parsePath(path);
  const members = readPath(scope, steps) ?? [];
  if (!isList(members)) throw invalidInput(`${path} is not a list`);
  const others = members.filter((member) => !refersTo(member, workload));
  if (others.length < members.length === (wanted === "in")) return undefined;
  const { apiVersion, kind, name } = workload;
  const list = wanted === "in" ? [...members, { apiVersion, kind, name }] : others;
  // The patch holds the whole list, so it must not land on one that somebody has changed since.
  const metadata = { resourceVersion: textAt(scope, "metadata", "resourceVersion") ?? "" };
  return { ...mergePatchBetween(scope, writePath(scope, steps, list)), metadata };
}
