// Random repositories and changes, with everything that makes one application depend on another.

import type { Random } from "../random.ts";
import { type Files, REPOSITORY } from "../repository.ts";

type Edit = (files: Files, random: Random) => Files;

const BROKEN = "apiVersion: v1\nkind: [\nmetadata:";
const PARENTS = ["root", "edge"];
/** The directories that hold ordinary objects. */
const LEAVES = ["shop", "billing", "crds", "lib/a", "lib/b"];
/** Parents and sets draw on these names, so they compete for them. `shop` is registered directly. */
const NAMES = ["cache", "mail", "red", "blue", "shop"];
/** `prod` is registered, `staging` may be rendered, and `nowhere` never exists. */
const CLUSTERS = ["in-cluster", "in-cluster", "prod", "prod", "staging", "nowhere"];

const manifest = (apiVersion: string, kind: string, metadata: object, rest: object) =>
  JSON.stringify({ apiVersion, kind, metadata, ...rest });
const configMap = (name: string, data: object) => manifest("v1", "ConfigMap", { name }, { data });
const argo = (kind: string, metadata: object, spec: object) =>
  manifest("argoproj.io/v1alpha1", kind, { namespace: "argocd", ...metadata }, { spec });

const argoSecret = (name: string, type: string, stringData: object) =>
  manifest(
    "v1",
    "Secret",
    { name, namespace: "argocd", labels: { "argocd.argoproj.io/secret-type": type } },
    { stringData },
  );
const cluster = (secret: string, name: string, host: string) =>
  argoSecret(secret, "cluster", { name, server: `https://${host}.example.test` });

function applicationParts(name: string, path: string, cluster: string, { chance, pick }: Random) {
  return {
    metadata: { name, ...(chance(0.5) && { finalizers: ["resources-finalizer.argocd.argoproj.io"] }) },
    spec: {
      project: "default",
      destination: { name: cluster, namespace: PARENTS.includes(path) ? "argocd" : "shop" },
      source: { repoURL: REPOSITORY, targetRevision: pick(["main", "HEAD"]), path },
      ...(chance(0.6) && { syncPolicy: { automated: { prune: true } } }),
    },
  };
}

function application(name: string, path: string, cluster: string, random: Random): string {
  const { metadata, spec } = applicationParts(name, path, cluster, random);
  return argo("Application", metadata, spec);
}

/** Every row must have a `name`, a `dir` and a `cluster`, unless `fields` says what to use instead. */
function applicationSet(name: string, generator: object, random: Random, fields = {}): string {
  const row = { name: "{{name}}", dir: "{{dir}}", cluster: "{{cluster}}", ...fields };
  return argo(
    "ApplicationSet",
    { name },
    {
      generators: [generator],
      template: applicationParts(row.name, row.dir, row.cluster, random),
      ...(random.chance(0.2) && { syncPolicy: { applicationsSync: "create-update" } }),
    },
  );
}

const randomRow = ({ pick }: Random) => ({ name: pick(NAMES), dir: pick(LEAVES), cluster: pick(CLUSTERS) });

export function widgetCrd(type: string): string {
  const spec = { type: "object", properties: { size: { type } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return manifest(
    "apiextensions.k8s.io/v1",
    "CustomResourceDefinition",
    { name: "widgets.example.test" },
    {
      spec: {
        group: "example.test",
        scope: "Namespaced",
        names: { kind: "Widget", plural: "widgets" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    },
  );
}

export const SECRET_INPUT = [
  manifest(
    "v1",
    "Secret",
    {
      name: "db",
      annotations: { "driftgate.io/data-outputs": '[{"name": "password", "fieldPath": "data.password"}]' },
    },
    { stringData: { password: "a password for tests" } },
  ),
  manifest(
    "v1",
    "Secret",
    {
      name: "copy",
      annotations: {
        "driftgate.io/data-inputs":
          '[{"valueFrom": {"dataOutputName": "password"}, "toFieldPaths": ["data.password"]}]',
      },
    },
    {},
  ),
].join("\n---\n");

export const TWENTY_OBJECTS = Array.from({ length: 20 }, (_, index) => configMap(`bulk-${index}`, {})).join(
  "\n---\n",
);

const without = (files: Files, isGone: (path: string) => boolean) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !isGone(path)));

/** Writes one file. */
const write =
  (choose: (random: Random) => [path: string, content: string]): Edit =>
  (files, random) =>
    Object.fromEntries([...Object.entries(files), choose(random)]);

/** Writes one file, and removes any other file of the same name. */
const move =
  (choose: (random: Random) => [path: string, content: string]): Edit =>
  (files, random) => {
    const [path, content] = choose(random);
    const name = path.slice(path.lastIndexOf("/"));
    return { ...without(files, (other) => other.endsWith(name)), [path]: content };
  };

const removeAFile: Edit = (files, { pick }) => {
  const gone = pick(Object.keys(files).filter((path) => !/^argocd\/|\/main\.yaml$/.test(path)));
  return without(files, (path) => path === gone);
};

const HARMLESS_EDITS: readonly Edit[] = [
  write(({ pick, between }) => {
    const directory = pick(LEAVES);
    return [`${directory}/main.yaml`, configMap(directory.replace("/", "-"), { v: `${between(1, 9)}` })];
  }),
  write(({ pick }) => [`${pick(["crds", "billing"])}/crd.yaml`, widgetCrd(pick(["integer", "string"]))]),
  move(({ pick }) => [
    `${pick(LEAVES)}/widget.yaml`,
    manifest("example.test/v1", "Widget", { name: "w" }, { spec: { size: pick([3, 4, "large"]) } }),
  ]),
  move(({ pick }) => [`${pick(LEAVES)}/bulk.yaml`, TWENTY_OBJECTS]),
  write((random) => [`teams/${random.pick(["a", "b", "c"])}.json`, JSON.stringify(randomRow(random))]),
  move((random) => {
    // To the command, a file that has the name of a rendered Application is that one's source, and no root.
    const { name, dir, cluster } = { ...randomRow(random), name: random.pick(NAMES.slice(0, -1)) };
    return [`${random.pick(PARENTS)}/${name}.yaml`, application(name, dir, cluster, random)];
  }),
  move((random) => [
    `${random.pick(PARENTS)}/set.yaml`,
    applicationSet("nested", { list: { elements: [randomRow(random), randomRow(random)] } }, random),
  ]),
  write(({ pick }) => {
    const name = pick(["staging", "staging", "second", "prod"]);
    return [`${pick(PARENTS)}/cluster-${name}.yaml`, cluster(`git-${name}`, name, pick(["prod", "staging"]))];
  }),
  removeAFile,
];

const breaking = (directories: readonly string[]): Edit[] => [
  write(({ pick }) => [`${pick(directories)}/broken.yaml`, BROKEN]),
  write(({ pick }) => [`${pick(LEAVES)}/secret-input.yaml`, SECRET_INPUT]),
];

/** What the operator registers beside the repository's `argocd/` folder, and passes as `--clusters`. */
export const CLUSTER_SECRETS = cluster("prod", "prod", "prod");
export const CREDENTIALS = argoSecret("deploy", "repository", {
  url: REPOSITORY,
  password: "a token for tests",
});

/** The files of a repository before and after a change. The change leaves `argocd/` alone. */
export function randomChange(random: Random): { base: Files; head: Files } {
  const { between, chance, pick } = random;
  const teams = { git: { repoURL: REPOSITORY, revision: "main", files: [{ path: "teams/*.json" }] } };
  const perCluster = { name: "agent-{{name}}", dir: "lib/a", cluster: "{{name}}" };
  const roots = [
    ...["shop", "billing", "crds"].map((name) =>
      application(name, name, pick(["in-cluster", "prod"]), random),
    ),
    applicationSet("teams", teams, random),
    applicationSet("agents", { clusters: {} }, random, perCluster),
  ].filter(() => chance(0.8));
  roots.push(...PARENTS.map((name) => application(name, name, "in-cluster", random)));
  const first = Object.fromEntries([
    ...roots.map((root, index) => [`argocd/${index}.yaml`, root]),
    ...[...LEAVES, ...PARENTS].map((path) => [`${path}/main.yaml`, configMap(path.replace("/", "-"), {})]),
  ]);
  const edited = (files: Files, count: number, rare: readonly Edit[]) =>
    Array.from({ length: count }, () => pick(chance(0.1) ? rare : HARMLESS_EDITS)).reduce(
      (result, edit) => edit(result, random),
      files,
    );
  // No parent is broken on the base. The command would plan the files that it fails to render, and the service would not.
  const base = edited(first, between(2, 12), breaking(LEAVES));
  return { base, head: edited(base, between(1, 4), breaking([...LEAVES, ...PARENTS])) };
}
