import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { canonicalJson, parseJson } from "../../lib/base/json.ts";
import { declareFields } from "../../lib/guard/claims/declare.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { readDocuments } from "../../lib/kube/yaml/documents.ts";
import { builtinSchemasModule } from "../../scripts/builtin-schemas.ts";
import { stream } from "../support/fixtures.ts";
import { eventually, run, succeeded } from "../support/processes.ts";
import { describeWith, KUBERNETES, programs } from "../support/programs.ts";
import { createCheckout, temporaryFolder } from "../support/repositories.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const TRICKY = readFileSync("test/support/tricky-manifests.yaml", "utf8");
const read = (text) => [...readDocuments(text, "test.yaml")].map(({ value }) => value);

describeWith(...KUBERNETES)("against a real API server", () => {
  let kube;
  beforeAll(async () => {
    kube = await useKubernetes();
  });

  test("the committed schemas are what the script generates", async ({ skip }) => {
    const generated = await builtinSchemasModule(async (path) =>
      succeeded(await kube.kubectl(["get", "--raw", path])),
    );
    const committed = readFileSync("lib/kube/schema/builtin-schemas.generated.ts", "utf8");
    const header = (text) => text.split("\n")[0];
    if (header(generated) !== header(committed) && process.env.CI !== "true")
      skip("the API server on PATH is another release");
    expect(generated).toBe(committed);
  });

  const manifests = read(TRICKY);
  test.each(manifests)(
    "the declared fields of a $kind are those that server-side apply owns",
    async (manifest) => {
      const flags = ["apply", "--server-side", "--show-managed-fields", "--output=json", "--filename=-"];
      const applied = await eventually("the apply", async () =>
        succeeded(await kube.kubectl(flags, { input: stream(manifest) })),
      );
      const { fieldsV1 } = parseJson(applied).metadata.managedFields.find(
        ({ operation }) => operation === "Apply",
      );

      const leaves = (children, path = "") =>
        children.flatMap(([step, below]) =>
          below.length > 0 ? leaves(below, `${path}/${step}`) : `${path}/${step}`,
        );
      const ours = (node) => Object.entries(node.fields ?? {}).map(([step, child]) => [step, ours(child)]);
      const theirs = (node) =>
        Object.entries(node).flatMap(([step, child]) => (step === "." ? [] : [[step, theirs(child)]]));
      const declared = declareFields(manifest, createCatalog(manifests)(manifest).schema);
      const claimed = leaves(ours(declared)).filter((path) => path !== "/f:metadata");
      expect(claimed.sort()).toEqual(leaves(theirs(fieldsV1)).sort());
    },
  );
});

/** Asks kubectl, offline, what a stream of manifests means. */
async function kubectlReads(text) {
  const env = { HOME: temporaryFolder(), KUBECONFIG: "/dev/null" };
  const result = await run(
    programs.kubectl,
    ["label", "--local", "--filename=-", "--output=json", "read=yes"],
    { input: text, env },
  );
  if (result.code !== 0) return "error";
  const objects = read(result.stdout).flatMap((object) => object.items ?? object);
  return canonicalJson(objects.map(({ metadata, ...rest }) => rest));
}

function weRead(text) {
  try {
    return canonicalJson(read(text).map(({ metadata, ...rest }) => rest));
  } catch {
    return "error";
  }
}

describeWith("kubectl")("YAML is read as kubectl reads it", () => {
  const thing = (body) => `apiVersion: example.test/v1\nkind: Thing\nmetadata: {name: x}\n${body}\n`;

  test("scalars", async () => {
    const scalars =
      `y Y n N yes Yes YES yEs no on On off OFF true TRUE tRue ~ null Null NULL nULL 0 -0 +1 00 007 0644 0o644 0O644 0888
      0x1F 0X1f -0x1F 0b101 -0b101 0b2 1_000 1__0 _1 1_ 1e3 1E3 1e+3 1.5e-3 1e999 .5 -.5 5. 1.0 1.10 . - +.inf1 1.2.3 2024-01-15
      2024-01-15T10:00:00Z 1:30 190:20:30 9007199254740993 -9223372036854775808 9223372036854775807 123456789012345678901234567890
      = 0.1_0 1,000 0x 0o 0o8 1e e3`
        .split(/\s+/)
        .filter((scalar) => scalar !== "-");
    const text = thing(`spec:\n${scalars.map((scalar) => `  "${scalar}": ${scalar}`).join("\n")}`);
    expect(parseJson(weRead(text))).toEqual(parseJson(await kubectlReads(text)));
  });

  test.each([
    ["boolean and number keys", "spec: {on: 1, no: 2, 0644: 3, 1.5: 4}"],
    ["a repeated key", "spec: {a: 1, a: 2}"],
    ["anchors and merges", "base: &b {a: 1, b: 2}\nspec:\n  <<: *b\n  b: 3\n  copy: *b"],
    ["a list of merges", "x: &x {a: 1}\nz: &z {a: 2, c: 3}\nspec:\n  <<: [*x, *z]"],
    [
      "explicit tags",
      'spec: [!!str 12, !!int "12", !!float 1, !!binary aGk=, !local text, !local 12, !!null "", !local {a: 1}]',
    ],
    ["an empty value", "spec:\n  a:\n  b: !!str"],
    ["an under-indented quoted line", 'spec:\n  a: "one\ntwo"'],
    ["an under-indented bracket", "spec:\n  a: [\n    1,\n  ]"],
    ["block scalars", "spec:\n  a: |\n    one\n    ---\n  b: >-\n    two\n    three\n  c: |+\n    four\n\n"],
    ["escapes and other scripts", 'spec: ["\\u00e9\\t\\x41", é, 日本語, 😀]'],
    ["CRLF", "spec:\r\n  a: |\r\n    one\r\n    two\r\n  b: 2\r"],
    ["separators with comments", `--- # next\n\n---\n# nothing\n---\n${thing("spec: 2")}---`],
    ["an end marker", `spec: 1\n...\n---\n${thing("spec: 2")}`],
    ["text after a separator", "--- {a: 1}"],
    ["infinity", "spec: .inf"],
    ["not a number", "spec: .nan"],
    ["an unquoted template", "spec: {{ name }}"],
    ["a tab as indentation", "spec:\n\ta: 1"],
    ["an unknown alias", "spec: *nothing"],
    ["an alias inside itself", "spec: &a [*a]"],
  ])("%s", async (_, body) => {
    expect(weRead(thing(body))).toBe(await kubectlReads(thing(body)));
  });

  test("a stream of JSON objects", async () => {
    const text =
      '{"apiVersion":"v1","kind":"A","metadata":{"name":"}"},"n":9007199254740993}\n{"apiVersion":"v1","kind":"B","metadata":{"name":"b"}}';
    expect(weRead(text)).toBe(await kubectlReads(text));
    expect(weRead(text)).toContain("9007199254740993");
  });
});

describeWith(
  "kubectl",
  "helm",
  "kustomize",
)("what renderers print is read as kubectl reads it", () => {
  test("helm template", async () => {
    const { folder, commit } = await createCheckout(temporaryFolder());
    await commit({
      "Chart.yaml": "{apiVersion: v2, name: tricky, version: 1.0.0}",
      "templates/all.yaml": TRICKY,
    });
    const output = succeeded(await run(programs.helm, ["template", folder], { env: { HOME: folder } }));
    expect(read(output)).toHaveLength(read(TRICKY).length);
    expect(weRead(output)).toBe(await kubectlReads(output));
  });

  test("kustomize build", async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, "all.yaml"), TRICKY);
    writeFileSync(join(folder, "kustomization.yaml"), "resources: [all.yaml]");
    const output = succeeded(await run(programs.kustomize, ["build", folder], { env: { HOME: folder } }));
    expect(read(output)).toHaveLength(read(TRICKY).length);
    expect(weRead(output)).toBe(await kubectlReads(output));
  });
});
