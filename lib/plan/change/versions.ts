import pLimit from "p-limit";
import { remember } from "../../base/concurrency.ts";
import { Failure } from "../../base/failure.ts";
import { combineRenders, manifestsIn } from "../../desired/evaluate.ts";
import { type Catalog, createCatalog, foreignTypes, isCrd, type Kind, typeName } from "../../kube/catalog.ts";
import type { Version } from "../application.ts";
import type { Entry } from "./entry.ts";
import type { PlanPorts } from "./ports.ts";

type Rendering = Version & { readonly notes: readonly string[] };

const RENDERS_AT_ONCE = 16;

/** Gives an entry's objects, with schemas from the CRDs that `definers`, of the same side, have for its cluster. */
export function renderingAmong(
  definers: readonly Entry[],
  ports: PlanPorts,
): (entry: Entry) => Promise<Rendering | Failure> {
  const catalogs = new Map<string, Promise<Catalog>>();

  async function catalogOn(server: string): Promise<Catalog> {
    const there = definers.filter((entry) => entry.server === server);
    const renders = await pLimit(RENDERS_AT_ONCE).map(there, (entry) => entry.renders());
    return createCatalog(
      renders.flatMap((each) => (each instanceof Failure ? [] : manifestsIn(each).filter(isCrd))),
    );
  }

  async function renderingOf(entry: Entry): Promise<Rendering> {
    const { application, server } = entry;
    const [inputs, renders] = [await entry.inputs(), await entry.renders()];
    if (inputs instanceof Failure) throw inputs;
    if (renders instanceof Failure) throw renders;
    const manifests = manifestsIn(renders);
    const types = foreignTypes(manifests);
    const others = new Map<string, Kind>();
    if (types.length > 0) {
      const inGit = await remember(catalogs, server, () => catalogOn(server));
      const unknown = types.filter((type) => inGit(type).origin === "none");
      for (const type of types) others.set(typeName(type), inGit(type));
      for (const [name, kind] of await ports.kinds(server, unknown)) others.set(name, kind);
    }
    const kindOf = createCatalog(manifests, others);
    const { objects, masked, notes, warnings } = combineRenders(
      application,
      { inputs, renders, kindOf },
      ports.workshop,
    );
    return {
      application,
      server,
      // Masking drops what a secret is compared with, which `--live` needs. No version is stored, and no input shown.
      objects: masked.map((object, index) =>
        object.inputs ? { ...object, inputs: objects[index]?.inputs } : object,
      ),
      kindOf,
      notes: [...notes, ...warnings.map(({ message }) => message)],
    };
  }
  return (entry) => ports.contain(renderingOf(entry));
}
