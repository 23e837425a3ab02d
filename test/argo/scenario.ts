// A scenario is one Git repository, before and after a change.

import { createHash } from "node:crypto";
import { type ApplicationOptions, application, configMap, type Manifest } from "./manifests.ts";

export type Side = "before" | "after";
export type Files = Readonly<Record<string, string>>;

/** A manifest that is `undefined` is absent from that side. */
type Manifests = readonly (Manifest | undefined)[];

export type Context = {
  /** Also the namespace, which exists already. Every other namespace and cluster-wide name must contain it. */
  readonly name: string;
  /** The value for the side that is being built. */
  to<Before, After>(before: Before, after: After): Before | After;
  added<Value>(value: Value): Value | undefined;
  removed<Value>(value: Value): Value | undefined;
  /** A ConfigMap that changes, and so starts a sync. */
  readonly trigger: Manifest;
};

type Layout = {
  /** What the scenario's own Application deploys. */
  readonly objects?: Manifests;
  /** That Application's settings, or `false` if there is none. */
  readonly app?: ApplicationOptions | false;
  /** What else an administrator applies to Argo CD's namespace: Applications, sets, projects and settings. */
  readonly roots?: Manifests;
  readonly files?: Readonly<Record<string, string | Manifests | undefined>>;
};

/** Scenarios by name. Each is called once for each side. A plain list stands for `objects`. */
export type Theme = Readonly<Record<string, (context: Context) => Manifests | Layout>>;

export type State = { readonly files: Files; readonly roots: readonly Manifest[] };

export type Scenario = Readonly<Record<Side, State>> & {
  readonly name: string;
  readonly theme: string;
  readonly digest: string;
};

const present = (manifests: Manifests) => manifests.filter((manifest) => manifest !== undefined);

export const streamOf = (manifests: Manifests) =>
  present(manifests)
    .map((manifest) => `${JSON.stringify(manifest)}\n`)
    .join("---\n");

function stateOf(name: string, build: Theme[string], side: Side): State {
  const to: Context["to"] = (before, after) => (side === "before" ? before : after);
  const built = build({
    name,
    to,
    added: (value) => to(undefined, value),
    removed: (value) => to(value, undefined),
    trigger: configMap("trigger", { version: to("1", "2") }),
  });
  const layout: Layout = Array.isArray(built) ? { objects: built } : (built as Layout);
  const own = layout.app === false ? undefined : application(name, layout.app);
  const roots = present([...(layout.roots ?? []), own]);
  const contents = { "argocd/roots.yaml": roots, "manifests/all.yaml": layout.objects, ...layout.files };
  const files = Object.entries(contents).flatMap(([path, content]) =>
    content === undefined ? [] : [[path, typeof content === "string" ? content : streamOf(content)]],
  );
  return { files: Object.fromEntries(files), roots };
}

export function scenariosOf(themes: Readonly<Record<string, Theme>>): Scenario[] {
  return Object.entries(themes).flatMap(([theme, scenarios]) =>
    Object.entries(scenarios).map(([name, build]) => {
      const before = stateOf(name, build, "before");
      const after = stateOf(name, build, "after");
      const hash = createHash("sha256").update(JSON.stringify([before.files, after.files]));
      return { name, theme, before, after, digest: hash.digest("hex").slice(0, 16) };
    }),
  );
}
