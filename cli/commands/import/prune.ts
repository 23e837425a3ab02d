import type { ImportEntry } from "../../../lib/service/registry/import/plan.ts";
import type { Run } from "../../../lib/service/runs/runs.ts";
import type { registryClient } from "../../service/registry-client.ts";
import { ServiceError } from "../../service/service-client.ts";

type Pruned = { readonly pages: Run[]; readonly refused: ImportEntry[] };

const isDefinition = ({ kind }: ImportEntry) => kind === "Application" || kind === "ApplicationSet";

/** A removal is atomic. If the service refuses one, split it and retry until only the entries at fault are left. */
export async function pruneEntries(
  entries: readonly ImportEntry[],
  service: ReturnType<typeof registryClient>,
  dryRun: boolean,
): Promise<Pruned> {
  if (entries.length === 0) return { pages: [], refused: [] };
  try {
    const resources = entries.map(({ kind, namespace, name }) => ({ kind, namespace, name }));
    return { pages: (await service.remove({ resources, dryRun })).pages, refused: [] };
  } catch (error) {
    if (!(error instanceof ServiceError) || error.status !== 400) throw error;
    if (entries.length === 1) return keeping(entries, error.reason);
  }
  const definitions = entries.filter(isDefinition);
  const isMixed = definitions.length > 0 && definitions.length < entries.length;
  const head = new Set(isMixed ? definitions : entries.slice(0, entries.length / 2));
  const rest = entries.filter((entry) => !head.has(entry));
  const first = await pruneEntries([...head], service, dryRun);
  const second =
    isMixed && first.refused.length > 0
      ? keeping(rest, "an application or a set that stays may need it")
      : await pruneEntries(rest, service, dryRun);
  return { pages: [...first.pages, ...second.pages], refused: [...first.refused, ...second.refused] };
}

function keeping(entries: readonly ImportEntry[], reason: string | undefined): Pruned {
  return { pages: [], refused: entries.map((entry) => ({ ...entry, action: "keep", reason })) };
}
