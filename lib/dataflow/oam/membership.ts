import { invalidInput, within } from "../../base/failure.ts";
import { parsePath, readPath, writePath } from "../../base/field-path.ts";
import { groupBy, isList, stringifyJson } from "../../base/json.ts";
import { objectKey } from "../../kube/identity.ts";
import { type Manifest, type ManifestInFile, placeOf, placeOfDeclarations } from "../../kube/manifest.ts";
import type { ExpansionBudget } from "./budget.ts";
import { type Library, visibleFrom } from "./library.ts";
import { refersTo, SCOPES_ANNOTATION, type ScopeReference, workloadReference } from "./scopes.ts";
import type { ConfiguredComponent } from "./shapes.ts";

const DEFAULT_PATH = "spec.workloadRefs";

export type WorkloadScopes = {
  readonly workload: ManifestInFile;
  readonly scopes: ConfiguredComponent["scopes"];
};

/**
 * Adds workloads to the scopes among `objects`, and annotates each workload whose scope is outside the application.
 * Returns the edited objects, keyed by their originals.
 */
export function joinScopes(
  objects: readonly ManifestInFile[],
  memberships: readonly WorkloadScopes[],
  { library, budget }: { library: Library; budget: ExpansionBudget },
): Map<ManifestInFile, ManifestInFile> {
  const namesakes = groupBy(objects, ({ manifest }) => objectKey(workloadReference(manifest)));
  const edited = new Map<ManifestInFile, ManifestInFile>();
  function edit(object: ManifestInFile, files: string[], change: (manifest: Manifest) => Manifest): void {
    const { manifest, alsoFrom = [] } = edited.get(object) ?? object;
    const changed = change(manifest);
    edited.set(object, { ...object, manifest: changed, alsoFrom: [...new Set([...alsoFrom, ...files])] });
  }

  for (const { workload, scopes } of memberships) {
    const { namespace } = workload.manifest.metadata;
    const elsewhere: ScopeReference[] = [];
    const definedIn: string[] = [];
    for (const [key, scope] of new Map(scopes.map(({ scopeRef }) => [objectKey(scopeRef), scopeRef]))) {
      const definition = library.definition("ScopeDefinition", scope);
      if (definition) definedIn.push(definition.object.file);
      const workloadRefsPath = definition?.spec.workloadRefsPath ?? DEFAULT_PATH;
      const own = within(placeOfDeclarations(workload), () =>
        visibleFrom(namesakes.get(key) ?? [], namespace),
      ).at(-1);
      if (own) {
        within(`${placeOfDeclarations(workload)}: ${placeOf(own)}`, () =>
          edit(own, definedIn, (manifest) =>
            withMember(manifest, workloadRefsPath, workload.manifest, budget),
          ),
        );
      } else elsewhere.push(budget.copy({ ...scope, workloadRefsPath }));
    }
    const path = ["metadata", "annotations", SCOPES_ANNOTATION];
    edit(workload, definedIn, (manifest) =>
      elsewhere.length > 0 ? writePath(manifest, path, stringifyJson(elsewhere)) : manifest,
    );
  }
  return edited;
}

function withMember(
  scope: Manifest,
  fieldPath: string,
  workload: Manifest,
  budget: ExpansionBudget,
): Manifest {
  const reference = budget.copy(workloadReference(workload));
  const path = parsePath(fieldPath);
  return within(`cannot add a workload to ${fieldPath}`, () => {
    const members = readPath(scope, path) ?? [];
    if (!isList(members)) throw invalidInput("it is not a list");
    const isThere = members.some((member) => refersTo(member, reference));
    return isThere ? scope : writePath(scope, path, [...members, reference]);
  });
}
