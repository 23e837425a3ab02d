import type { KnownCapabilities } from "../argo/installation/capabilities.ts";
import { repositoriesOf } from "../argo/installation/installation.ts";
import { type DigestKey, digest } from "../base/digest.ts";
import { Failure } from "../base/failure.ts";
import type { ObjectType } from "../kube/catalog.ts";
import { contentOf } from "../render/inputs.ts";
import type { Renderers, RenderJob } from "../render/renderer/job.ts";
import type { Fleet } from "../service/state/fleet.ts";
import type { Checked, Uses } from "../service/state/records.ts";
import type { Reach } from "./access/reach.ts";

/** A job's output, and a second one if the two might differ. */
export type Outputs = readonly [string, string?];

/** All that rendering needs. The service and the CLI each make one. */
export type Workshop = Reach & {
  readonly digestKey: DigestKey;
  readonly renderers: Pick<Renderers, "version"> & { outputs(job: RenderJob): Promise<Outputs> };
  capabilities(server: string, fleet: Fleet): Promise<KnownCapabilities>;
};

const MAX_KEPT_CHARACTERS = 16 << 20;

/** Identical jobs, such as one chart on forty clusters, run once. Outputs hold secrets, so they last for one run only. */
export function sharingRenders(renderers: Renderers): Workshop["renderers"] {
  const kept = new Map<string, { outputs: Promise<Outputs>; size: number }>();
  let total = 0;

  async function run(job: RenderJob): Promise<Outputs> {
    const first = await renderers.run(job);
    return (await job.mayVary()) ? [first, await renderers.run(job)] : [first];
  }

  function account(entry: { size: number }, [first, second = ""]: Outputs): void {
    entry.size = first.length + second.length;
    total += entry.size;
    for (const [key, { size }] of kept) {
      if (total <= MAX_KEPT_CHARACTERS) break;
      if (size > 0 && kept.delete(key)) total -= size;
    }
  }

  return {
    version: renderers.version,
    outputs(job) {
      const key = digest(contentOf({ job }));
      // A failure is not shared, since each job explains it by its own files.
      const shared = kept.get(key)?.outputs.catch(() => run(job));
      if (shared) return shared;
      const entry = { outputs: run(job), size: 0 };
      kept.set(key, entry);
      return entry.outputs.then((outputs) => {
        account(entry, outputs);
        return outputs;
      });
    },
  };
}

/** Filled in while an application's inputs are gathered, so that it is known even if that fails. */
export type Usage = {
  readonly tools: Set<RenderJob["tool"]>;
  capabilities: boolean;
  aliases: boolean;
  moving: boolean;
  revision: boolean;
  /** The types that were looked for outside the application. */
  types: readonly ObjectType[];
};

export function startUsage(): Usage {
  return { tools: new Set(), capabilities: false, aliases: false, moving: false, revision: false, types: [] };
}

export async function usesOf(
  { tools, capabilities, aliases, moving }: Usage,
  server: string,
  workshop: Workshop,
): Promise<Checked["uses"]> {
  const uses = { tools: [...tools].sort(), capabilities, aliases, moving };
  return tools.size > 0 || capabilities || aliases || moving
    ? { ...uses, key: await environmentKey(uses, server, workshop) }
    : undefined;
}

/** Stands for the tools' versions, the cluster's capabilities and the repositories' names, as far as they were used. */
export async function environmentKey(
  { tools, capabilities, aliases }: Uses,
  server: string,
  workshop: Workshop,
): Promise<string> {
  const versionOf = (tool: RenderJob["tool"]) =>
    workshop.renderers.version(tool).catch((error) => {
      if (error instanceof Failure) return null;
      throw error;
    });
  return digest([
    await Promise.all(tools.map(versionOf)),
    capabilities && (await workshop.capabilities(server, workshop.fleet)),
    aliases &&
      repositoriesOf(workshop.fleet.registrations)
        .flatMap(({ alias }) => (alias ? `${alias.name} ${alias.url}` : []))
        .sort(),
  ]);
}
