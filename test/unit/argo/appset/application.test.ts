import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { updatedApplication } from "../../../../lib/argo/appset/policy.ts";
import { reasonToRefuse } from "../../../../lib/argo/appset/refusal.ts";
import { validateGenerated } from "../../../../lib/argo/appset/validation.ts";
import { parseInstallation } from "../../../../lib/argo/installation/installation.ts";
import { Failure } from "../../../../lib/base/failure.ts";
import { applicationSet, applications, list, matrix, merge, REPOSITORY } from "../../../support/sets.ts";

const FINALIZER = "resources-finalizer.argocd.argoproj.io";
const one = async (options, row = { name: "web" }) => (await applications([list(row)], options))[0];

test("the template gives an Application in the set's namespace, as Argo CD would write it", async () => {
  const source = { helm: { parameters: [] }, directory: { recurse: false }, kustomize: null };
  expect(
    await one({
      metadata: { namespace: "other", uid: "1" },
      source,
      template: { syncPolicy: {}, unknown: 1 },
    }),
  ).toEqual({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name: "web", namespace: "argocd", finalizers: [FINALIZER] },
    spec: {
      project: "default",
      source: { repoURL: REPOSITORY, path: "app" },
      destination: { name: "in-cluster", namespace: "shop" },
    },
  });
  expect((await one({ template: { syncPolicy: { automated: {} } } })).spec.syncPolicy).toEqual({
    automated: {},
  });
});

test("strings and keys are rendered once, also in valuesObject, and nulls are dropped", async () => {
  const valuesObject = { "{{.key}}": ["{{.n}}", 0, null], off: false, gone: null, twice: "{{.tag}}" };
  const { spec } = await one(
    { source: { helm: { valuesObject } } },
    { name: "web", key: "__proto__", n: 3, tag: "{{.n}}" },
  );
  expect(JSON.stringify(spec.source.helm.valuesObject)).toBe(
    '{"__proto__":["3",0,null],"off":false,"twice":"{{.n}}"}',
  );
  expect((await one({ source: { helm: { valuesObject: { off: false } } } })).spec.source.helm).toEqual({
    valuesObject: { off: false },
  });
});

test.each([
  { options: { metadata: { finalizers: ["mine"] } }, want: ["mine"] },
  { options: { syncPolicy: { preserveResourcesOnDeletion: true } }, want: undefined },
  { options: {}, row: {}, want: undefined },
])("finalizers: $want", async ({ options, row, want }) => {
  expect((await one(options, row)).metadata.finalizers).toEqual(want);
});

describe("legacy tags", () => {
  const render = async (name) =>
    (
      await applications([{ list: { elementsYaml: "[{a: x, num: 1}]" } }], {
        goTemplate: false,
        metadata: { name },
      })
    )[0].metadata.name;

  test.each([
    ["{{ a }}{{a}}", "xx"],
    ["{{ b }}{{num}}{{}}{{constructor}}", "{{ b }}{{num}}{{}}{{constructor}}"],
    ["{{a", "{{a"],
    ["{{{a}}}", "{{{a}}}"],
  ])("%s gives %s", async (template, want) => {
    expect(await render(template)).toBe(want);
  });

  test("an unclosed tag after a whole one is an error, and any text gives a result or a located Failure", async () => {
    await expect(render("{{a}}{{a")).rejects.toThrow(
      "template.metadata.name: the {{ at character 6 is not closed",
    );
    const text = fc
      .array(fc.constantFrom("{{", "}}", "{", "}", "a", " ", "\n"))
      .map((parts) => parts.join(""));
    const isSound = (error) =>
      error instanceof Failure && error.message.startsWith("template.metadata.name: ");
    await fc.assert(
      fc.asyncProperty(text, (template) =>
        render(template).then((result) => typeof result === "string", isSound),
      ),
    );
  });
});

test("a render error names the row and the field", async () => {
  const options = { goTemplateOptions: ["missingkey=error"], source: { path: "{{.path}}" } };
  await expect(applications([list({ name: "a", path: "a" }, { name: "b" })], options)).rejects.toThrow(
    /^row 2 of spec.generators\[0\].list: template.spec.source.path: 1:3: .*"path"/,
  );
});

test("a generator's template wins where it is not empty; a child's is ignored", async () => {
  const helm = (valuesObject, valueFiles) => ({ helm: { valuesObject, valueFiles } });
  const template = {
    metadata: { labels: { a: "own", b: "" } },
    spec: { project: "", source: { path: "own", ...helm({ own: 1 }, []) }, destination: {} },
  };
  const options = {
    metadata: { labels: { b: "set" } },
    source: helm({ set: 1 }, ["set.yaml"]),
    template: { project: "shop" },
  };
  const generators = [
    { list: { elements: [{ name: "a" }], template } },
    matrix(list({ name: "b" }), { list: { elements: [{}], template } }),
  ];
  const [own, child] = await applications(generators, options);
  expect(own.metadata.labels).toEqual({ a: "own", b: "set" });
  expect(own.spec).toMatchObject({ project: "shop", source: { repoURL: REPOSITORY, path: "own" } });
  expect(own.spec.source.helm).toEqual({ valuesObject: { own: 1 }, valueFiles: ["set.yaml"] });
  expect(child.spec.source.path).toBe("app");
});

describe("templatePatch", () => {
  const options = {
    metadata: { labels: { a: "1", b: "2" } },
    source: { helm: { valueFiles: ["a"], valuesObject: { m: { a: 1 }, l: [1] } } },
    template: { project: "shop" },
  };
  const helmOf = ({ spec }) => spec.source.helm;

  test.each([
    { patch: "{{if false}}spec:{{end}}", read: ({ spec }) => spec.source.path, want: "app" },
    {
      patch: "metadata: {labels: {a: null, c: '{{.name}}'}}",
      read: ({ metadata }) => metadata.labels,
      want: { b: "2", c: "web" },
    },
    {
      patch: '{"metadata": {"labels": {"$patch": "replace", "c": "3"} } }',
      read: ({ metadata }) => metadata.labels,
      want: { c: "3" },
    },
    {
      patch: "metadata: {finalizers: [mine]}",
      read: ({ metadata }) => metadata.finalizers,
      want: ["mine", FINALIZER],
    },
    {
      patch: "metadata: {finalizers: [mine, $patch: replace]}",
      read: ({ metadata }) => metadata.finalizers,
      want: ["mine"],
    },
    {
      patch: "metadata: {name: new, namespace: x}\nspec: {project: x}",
      read: ({ metadata, spec }) => [metadata.name, metadata.namespace, spec.project],
      want: ["new", "argocd", "shop"],
    },
    { patch: "spec:", read: ({ spec }) => spec, want: { project: "shop" } },
    {
      patch: "other: 1\nspec: {other: 1}",
      read: (application) => [application.other, application.spec.other],
      want: [undefined, undefined],
    },
    {
      patch: "spec: {source: {helm: {valueFiles: [b], valuesObject: {m: 2, more: [2] } } } }",
      read: helmOf,
      want: { valueFiles: ["b"], valuesObject: { m: 2, l: [1], more: [2] } },
    },
  ])("$patch", async ({ patch, read, want }) => {
    expect(read(await one({ ...options, templatePatch: patch }))).toEqual(want);
  });

  test.each([
    {
      patch: "metadata: {labels: {a: 1} }",
      says: "templatePatch: metadata.labels: expected a map of strings",
    },
    {
      patch: "spec: {syncPolicy: {automated: {prune: 'yes'} } }",
      says: "templatePatch: spec.syncPolicy.automated.prune: ",
    },
    { patch: "a: 1\n b: 2", says: "templatePatch: the rendered patch:2: " },
    { patch: 'x: [{{range 10}}{{repeat 1000000 "{},"}}{{end}}]', says: "budget" },
    { patch: "spec: {source: {helm: {parameters: [{name: a, value: 1}] } } }", says: "parameters[0].value" },
    { patch: "- a", says: "must be a YAML or JSON map" },
  ])("an error: $says", async ({ patch, says }) => {
    await expect(one({ templatePatch: patch })).rejects.toThrow(says);
  });

  test("it is rendered without goTemplate too", async () => {
    expect(
      (await one({ goTemplate: false, templatePatch: "spec: {source: {path: {{name}} } }" })).spec.source
        .path,
    ).toBe("web");
  });
});

test("validation finds each offender once, and passes the rest", async () => {
  const destination = { name: "{{.cluster}}", server: "{{.server}}" };
  const row = (name, cluster = "in-cluster", server = "") => ({ name, cluster, server });
  const generators = [
    list(
      row("fine"),
      row("twice"),
      row(""),
      row("twice"),
      row("Upper"),
      row("lost", "prod"),
      row("both", "in-cluster", "https://x.test"),
    ),
  ];
  expect(
    validateGenerated(
      await applications(generators, { template: { destination } }),
      parseInstallation([]),
    ).map(({ name, kind }) => `${name}:${kind}`),
  ).toEqual([":unnamed", "twice:clash", "Upper:unregistrable", "lost:unknown-cluster", "both:clash"]);
});

describe("an update", () => {
  const hook = "post-delete-finalizer.argocd.argoproj.io/cleanup";
  const version = (v, metadata = {}) => ({
    metadata: { name: "a", labels: { kept: v, other: v }, annotations: { kept: v }, ...metadata },
    spec: { source: { path: v, targetRevision: v } },
  });
  const existing = version("old", {
    annotations: { kept: "old", "argocd.argoproj.io/refresh": "hard", stale: "x" },
    finalizers: [hook, "stale"],
  });

  test("keeps preserved fields, even against the template", async () => {
    expect(
      await updatedApplication(
        { preservedFields: { labels: ["kept"], annotations: ["kept", "absent"] } },
        existing,
        version("new"),
      ),
    ).toEqual({
      metadata: {
        name: "a",
        labels: { kept: "old", other: "new" },
        annotations: { kept: "old", "argocd.argoproj.io/refresh": "hard" },
        finalizers: [hook],
      },
      spec: version("new").spec,
    });
  });

  test.each([
    { name: undefined, want: "old" },
    { name: "another", want: "new" },
  ])("leaves ignored differences alone (for the name $name)", async ({ name, want }) => {
    const spec = { ignoreApplicationDifferences: [{ name, jsonPointers: ["/spec/source/targetRevision"] }] };
    expect((await updatedApplication(spec, existing, version("new"))).spec.source).toEqual({
      path: "new",
      targetRevision: want,
    });
  });
});

describe("what admission refuses", () => {
  const sources = (valueFile, ref = "cfg") => [
    { repoURL: "charts.test", chart: "web", targetRevision: "1", helm: { valueFiles: [valueFile] } },
    { repoURL: REPOSITORY, ref },
  ];
  const ofSet = (generators, options?) =>
    reasonToRefuse("ApplicationSet", applicationSet(generators, options).spec);

  test.each([
    { generators: [merge(["k"], list())], says: "at least two" },
    { generators: [matrix(list(), merge([], list(), list()))], says: "mergeKeys is empty" },
    {
      generators: [merge(["k"], { clusters: {} }, list({ k: 1 }, { k: 1 }))],
      says: "generators[1].list: rows 1 and 2 have the duplicate merge key k=1",
    },
    { generators: [list({ n: 1 })], options: { goTemplate: false }, says: "must be a string" },
    {
      generators: [list()],
      options: { metadata: { name: "{{name}}" } },
      says: 'template.metadata.name: 1:3: function "name" not defined',
    },
    { generators: [list()], options: { templatePatch: "{{if}}" }, says: "templatePatch: 1:" },
    { generators: [{ clusters: { values: { a: "{{end}}" } } }], says: "clusters: values.a: 1:" },
    { generators: [matrix(list(), list({ a: "{{" }))], says: "generators[1].list: elements[0].a: 1:" },
    {
      generators: [list()],
      options: { template: { sources: sources("$cgf/{{.env}}.yaml") } },
      says: "unknown ref $cgf",
    },
    { generators: "all", says: "spec.generators: " },
  ])("$says", ({ generators, options, says }) => {
    expect(ofSet(generators, options)).toContain(says);
  });

  test.each([
    { name: "a provider that only driftgate lacks", generators: [{ scmProvider: { bitbucket: {} } }] },
    {
      name: "repeated keys that a selector removes",
      generators: [
        merge(["k"], list(), { ...list({ k: 1, a: "x" }, { k: 1 }), selector: { matchLabels: { a: "x" } } }),
      ],
    },
    {
      name: "a list that a matrix fills in",
      generators: [matrix(list(), { list: { elementsYaml: "{{.items | toJson}}" } })],
    },
    {
      name: "templated merge keys",
      generators: [matrix(list(), merge(["{{.key}}"], list({ k: 1 }, { k: 2 }), list()))],
    },
    { name: "a chart that may render empty", options: { source: { chart: "{{.chart}}" } } },
    { name: "a known ref", options: { template: { sources: sources("$cfg/{{.env}}.yaml") } } },
    { name: "a templated ref", options: { template: { sources: sources("${{.ref}}/a.yaml", "{{.ref}}") } } },
    {
      name: "sources that a patch adds",
      options: { template: { source: null }, templatePatch: "spec: {sources: []}" },
    },
  ])("not $name", ({ generators = [list()], options }) => {
    expect(ofSet(generators, options)).toBeUndefined();
  });

  test("an Application with an unknown ref, but not one with a chart", () => {
    expect(reasonToRefuse("Application", { sources: sources("$values/a.yaml") })).toContain(
      "spec.sources[0]: ",
    );
    expect(reasonToRefuse("Application", { sources: sources("$cfg/a.yaml") })).toBeUndefined();
  });
});
