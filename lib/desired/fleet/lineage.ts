import { type Fleet, parentOf } from "../../service/state/fleet.ts";
import type { DefinitionRecord } from "../../service/state/records.ts";

/** The applications above it, nearest first, through sets too. */
export function ancestorsOf(record: DefinitionRecord, fleet: Fleet): string[] {
  const above = (child: DefinitionRecord | undefined) =>
    parentOf(child?.origin.kind === "set" ? fleet.sets.get(child.origin.set) : child);
  const ancestors: string[] = [];
  for (
    let id = above(record);
    id !== undefined && !ancestors.includes(id);
    id = above(fleet.applications.get(id))
  )
    ancestors.push(id);
  return ancestors;
}

/** An application or a set, what makes it, and so on, as far as the fleet has them. */
export function lineageOf(record: DefinitionRecord, fleet: Fleet): DefinitionRecord[] {
  const lineage: DefinitionRecord[] = [];
  for (
    let link: typeof record | undefined = record;
    link && !lineage.includes(link);
    link = makerOf(link, fleet)
  )
    lineage.push(link);
  return lineage;
}

export function rootOf(record: DefinitionRecord, fleet: Fleet): DefinitionRecord {
  return lineageOf(record, fleet).at(-1) ?? record;
}

/** The set that generates it, or the application that renders it. */
export function makerOf({ origin }: DefinitionRecord, fleet: Fleet): DefinitionRecord | undefined {
  if (origin.kind === "direct") return undefined;
  return origin.kind === "set" ? fleet.sets.get(origin.set) : fleet.applications.get(origin.application);
}
