// The findings about references that break: one for each thing that goes, and one for each object that asks for
// what was never there.

import { groupBy } from "../../../base/json.ts";
import { SEVERITIES, type Severity } from "../../model/finding.ts";
import type { ClusterObject, ObjectChange, Risk } from "../cluster/cluster-change.ts";
import { distinctOf, isIdle, isLeftBehind } from "../cluster/select.ts";
import { describeDoubt, describeObjects, describeTarget, joined, quoted } from "./describe.ts";
import type { Provision } from "./providers.ts";
import { type Gravity, type Part, targetKey } from "./reference.ts";

/** `part` is absent if the whole target is missing. */
export type Use = {
  readonly user: ClusterObject;
  readonly part?: Part;
  readonly severity: Gravity;
  readonly isDnsName?: boolean;
};

/** What a change takes away. `made` is set if that is not the changed object, but something that it makes. */
export type Loss = {
  readonly cause: ObjectChange;
  readonly made?: Pick<Provision, "kind" | "namespace" | "name" | "outlivesMaker">;
  /** The lost parts stay in the cluster, since the write does not remove them. */
  readonly partsStay?: boolean;
  /** The name of an object that may take its place. */
  readonly successor?: string;
  /** A custom resource or a Job that may make the object from now on. */
  readonly maker?: ClusterObject;
};

/** `uses` are either all of parts, or all of the whole. */
export type Breakage = Loss & { readonly uses: readonly Use[] };

/** A new or edited object asks `holders` for parts that they lack. */
export type Lack = {
  readonly cause: ObjectChange;
  readonly holders: readonly ClusterObject[];
  readonly uses: readonly Use[];
};

/** One for each thing that goes, however its users were found. */
export function lossRisks(breakages: readonly Breakage[]): Risk[] {
  const subjectOf = ({ made, uses }: Breakage) => `${made && targetKey(made)} ${!uses[0]?.part}`;
  return [...groupBy(breakages, ({ cause }) => cause).values()]
    .flatMap((ofCause) => [...groupBy(ofCause, subjectOf).values()])
    .flatMap((alike) => {
      const [loss] = alike;
      const uses = alike.flatMap((breakage) => breakage.uses);
      return loss ? lossRisk(loss, uses) : [];
    });
}

function lossRisk(loss: Loss, uses: readonly Use[]): Risk {
  const { cause, made, successor, maker } = loss;
  const users = distinctOf(uses.map(({ user }) => user));
  const parts = distinctParts(uses);
  const stays = parts.length > 0 ? !!loss.partsStay : isLeftBehind(cause) || !!made?.outlivesMaker;
  const it = parts.length > 1 ? "them" : "it";
  const isOne = users.length === 1;
  const what = parts.length > 0 ? describeLostParts(loss, parts) : describeLostObject(loss);
  const used = `${describeObjects(users)} still ${isOne ? "uses" : "use"} ${it}${describeMeans(uses)}`;
  const subject = made ? `the ${describeTarget(made).split(" ")[0]}` : it;
  const stay = `${subject} ${parts.length > 1 && !made ? "stay" : "stays"} in the cluster for now`;
  const others = isOne ? `the ${users[0]?.manifest.kind}` : `what uses ${it}`;
  return {
    code: "broken-reference",
    severity: gravest(uses, [stays, !!maker]),
    cause,
    message: [
      `${what}, but ${used}`,
      ...(stays ? [`${stay}, and a new cluster would lack ${it}`] : []),
      ...(maker ? [describeDoubt(maker, it)] : []),
    ].join("; "),
    remedy: successor
      ? `If ${successor} takes its place, point ${others} there; otherwise keep ${it}, or change ${others} first.`
      : `Keep ${it}, or change ${others} first.`,
  };
}

export function lackRisk({ cause, holders, uses }: Lack): Risk {
  const parts = distinctParts(uses);
  const isOne = distinctOf(holders).length === 1;
  return {
    code: "broken-reference",
    severity: gravest(uses),
    cause,
    message: `uses ${describeParts(parts)}, which ${describeObjects(holders)} ${isOne ? "does" : "do"} not have`,
    remedy: `Correct the ${parts[0]?.type}, or add it there.`,
  };
}

function describeMeans(uses: readonly Use[]): string {
  if (!uses.some(({ isDnsName }) => isDnsName)) return "";
  return `${uses.every(({ isDnsName }) => isDnsName) ? "" : ", some"} by its DNS name`;
}

function describeLostObject({ cause, made }: Loss): string {
  const leaves = isLeftBehind(cause) ? "is left behind without being pruned" : "is removed";
  if (!made) return leaves;
  return `${cause.next ? "" : `${leaves}, and so Git `}no longer makes ${describeTarget(made)}`;
}

function describeLostParts({ cause, made }: Loss, parts: readonly Part[]): string {
  const lost = describeParts(parts);
  if (made) return `no longer gives ${describeTarget(made)} ${lost}`;
  return cause.next ? `loses ${lost}` : `is replaced by something without ${lost}`;
}

function distinctParts(uses: readonly Use[]): Part[] {
  const parts = uses.flatMap(({ user, part }) => (part ? { ...part, name: quoted(part.name, user) } : []));
  return [...new Map(parts.map((part) => [part.name, part])).values()];
}

/** `the keys a and b`. */
function describeParts(parts: readonly Part[]): string {
  return joined(
    [...groupBy(parts, ({ type }) => type)].map(
      ([type, alike]) => `the ${type}${alike.length > 1 ? "s" : ""} ${joined(alike.map(({ name }) => name))}`,
    ),
  );
}

/** The severity of the gravest use, and one step lower for each of the `reliefs` that is true. */
export function gravest(uses: readonly Use[], reliefs: readonly boolean[] = []): Severity {
  const isError = uses.some(({ user, severity }) => severity === "error" && !isIdle(user));
  const steps = reliefs.filter(Boolean).length;
  return SEVERITIES[SEVERITIES.indexOf(isError ? "error" : "warning") - steps] ?? "info";
}
