import {
  type Application,
  checkedSources,
  type Source,
  sourcePlace,
  sourcesBehind,
} from "../../argo/application/application.ts";
import { type Target, targetOf } from "../../argo/application/revision.ts";
import { projectNameOf } from "../../argo/installation/projects.ts";
import { Failure, unlessFailing, within, withinAsync } from "../../base/failure.ts";
import { gather } from "../../repository/hosts.ts";
import { idOf } from "../fleet/fleet.ts";
import type { EvaluationContext } from "./context.ts";

export type ResolvedSource = { readonly source: Source; readonly target: Target; readonly commit: string };

/** An application's cluster, and one commit for each source, in the sources' order. */
export type Resolved = { readonly server: string; readonly sources: readonly ResolvedSource[] };

export function resolveApplication(
  application: Application,
  { fleet, repositories, contain }: EvaluationContext,
): Promise<Resolved | Failure> {
  const { spec, unsupportedOperation } = application;
  async function resolve(): Promise<Resolved> {
    if (unsupportedOperation) throw new Failure("unsupported", `${unsupportedOperation} is not supported`);
    const sources = checkedSources(spec);
    const server = fleet.installation.serverOf(spec.destination);
    const followed = sources.map((source, index) => {
      const place = sourcePlace(spec, index);
      return { source, place, target: within(place, () => targetOf(source)) };
    });
    const resolving = followed.map(async ({ source, place, target }) => {
      await withinAsync(place, repositories.checkAccess(target, projectNameOf(application)));
      return { source, target, commit: await withinAsync(place, repositories.resolve(target)) };
    });
    return { server, sources: await gather(resolving) };
  }
  return contain(resolve(), { application: idOf({ application }) });
}

/** The targets of those sources whose URLs can be read. */
export function targetsIn({ spec }: Application): Target[] {
  return sourcesBehind(spec).flatMap((source) => unlessFailing(() => targetOf(source)) ?? []);
}
