import type { Application } from "../../argo/application/application.ts";
import { type Catalog, foreignTypes, type ObjectType } from "../../kube/catalog.ts";
import type { FoundKinds } from "../fleet/state.ts";
import { type Assembled, assembleObjects, withOamExpanded } from "../objects/assemble.ts";
import type { EvaluationContext } from "./context.ts";
import { forEachSource, type Inputs } from "./inputs.ts";
import { loadCatalog } from "./kinds.ts";

export type ApplicationRender = Assembled & {
  /** The kinds that it took from other applications or from the cluster. */
  readonly kinds: FoundKinds;
  readonly kindOf: Catalog;
};

type RenderOptions = {
  /** The files that held manifests at the last good render. If one of them is broken now, that is an error. */
  readonly knownFiles?: ReadonlySet<string>;
  /** Looks up the types that the application uses without defining them. */
  findKinds(types: readonly ObjectType[]): Promise<FoundKinds>;
};

export async function renderApplication(
  application: Application,
  inputs: Inputs,
  { knownFiles = new Set(), findKinds }: RenderOptions,
  context: EvaluationContext,
): Promise<ApplicationRender> {
  const renders = withOamExpanded(
    await forEachSource(application, inputs.sources, async (source) =>
      source ? source.render(context.programs, knownFiles) : { manifests: [] },
    ),
  );
  const written = renders.flatMap(({ manifests }) => manifests);
  const kinds = await findKinds(foreignTypes(written.map(({ manifest }) => manifest)));
  const kindOf = await loadCatalog(written, kinds, context);
  const namespace = application.spec.destination?.namespace ?? "";
  const assembled = assembleObjects(renders, { namespace, kindOf, digestKey: context.digestKey });
  return { ...assembled, kinds, kindOf, warnings: [...inputs.warnings, ...assembled.warnings] };
}
