import {
  type ApplicationOptions,
  applicationSpec,
  argoObject,
  claim,
  configMap,
  repositoryOf,
} from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const list = (...teams: string[]) => ({ list: { elements: teams.map((team) => ({ team })) } });

function set(
  name: string,
  generator: unknown,
  spec: Record<string, unknown> = {},
  given?: ApplicationOptions,
) {
  const template = {
    metadata: { name: `${name}-{{.team}}` },
    spec: applicationSpec(name, { path: "teams/{{.team}}", ...given }),
  };
  return argoObject("ApplicationSet", name, { goTemplate: true, generators: [generator], template, ...spec });
}

const files = {
  "teams/red/all.yaml": [configMap("red")],
  "teams/blue/all.yaml": [claim()],
  "teams/green/all.yaml": [configMap("green")],
  "next/red/all.yaml": [configMap("red", { key: "next" })],
};
const withSet = (root: ReturnType<typeof set> | undefined) => ({ app: false as const, roots: [root], files });

export const sets: Theme = {
  "set-swaps-an-element": ({ name, to }) => withSet(set(name, list("red", to("blue", "green")))),
  "set-preserves-what-it-drops": ({ name, to }) =>
    withSet(
      set(name, to(list("red", "blue"), list("red")), { syncPolicy: { preserveResourcesOnDeletion: true } }),
    ),
  "set-may-not-delete": ({ name, to }) =>
    withSet(
      set(name, list("red", to("blue", "green")), { syncPolicy: { applicationsSync: "create-update" } }),
    ),
  "set-may-not-update": ({ name, to }) =>
    withSet(
      set(
        name,
        list("red"),
        { syncPolicy: { applicationsSync: "create-only" } },
        { path: to("teams/red", "next/red") },
      ),
    ),
  "set-is-deleted": ({ name, removed }) => withSet(removed(set(name, list("red", "blue")))),
  "set-ignores-a-path-by-pointer": ({ name, to }) =>
    withSet(
      set(
        name,
        list("red"),
        { ignoreApplicationDifferences: [{ jsonPointers: ["/spec/source/path"] }] },
        { path: to("teams/red", "next/red") },
      ),
    ),
  "set-ignores-for-another-name": ({ name, to }) =>
    withSet(
      set(
        name,
        list("red"),
        { ignoreApplicationDifferences: [{ name: "other", jqPathExpressions: [".spec.source"] }] },
        { path: to("teams/red", "next/red") },
      ),
    ),
  "set-follows-files-in-git": ({ name, added, removed }) => ({
    app: false,
    roots: [
      set(name, { git: { repoURL: repositoryOf(name), revision: "HEAD", files: [{ path: "rows/*.json" }] } }),
    ],
    files: {
      ...files,
      "rows/red.json": '{"team": "red"}',
      "rows/blue.json": removed('{"team": "blue"}'),
      "rows/green.json": added('{"team": "green"}'),
    },
  }),
};
