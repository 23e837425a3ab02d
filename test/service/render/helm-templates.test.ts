import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Failure } from "../../../lib/base/failure.ts";
import { FUNCTIONS, LEFT_OUT } from "../../../lib/gotemplate/functions/library.ts";
import { compileGoTemplate } from "../../../lib/gotemplate/go.ts";
import { tokenize } from "../../../lib/gotemplate/parse/lexer.ts";
import { parseYaml } from "../../../lib/kube/yaml/yaml.ts";
import { run, succeeded } from "../../support/processes.ts";
import { describeWith, programs } from "../../support/programs.ts";
import { contextWith, errorOf, render } from "../../unit/gotemplate/rendering.ts";
import { DATA, FAILING, SUCCEEDING, UNPARSABLE } from "./helm-templates-cases.ts";

/** Helm always renders with this option. */
const AS_HELM = { missingKey: "zero" };
const ONLY_IN_ARGO = ["normalize", "slugify"];

/**
 * Renders each text with its own copy of the data. The results leave as base64, because Helm deletes
 * `<no value>` from its output. The data enters as JSON, because Helm drops nulls from values.
 */
function helmTemplate(texts) {
  const chart = mkdtempSync(join(tmpdir(), "driftgate-test-"));
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: c\nversion: 1.0.0\n");
  writeFileSync(join(chart, "values.yaml"), JSON.stringify({ json: JSON.stringify(DATA) }));
  const entries = texts.map((text, i) => {
    writeFileSync(join(chart, `templates/_case${i}.tpl`), text);
    return `- "{{ include "c/templates/_case${i}.tpl" (mustFromJson .Values.json) | b64enc }}"`;
  });
  writeFileSync(join(chart, "templates/results.yaml"), `results:\n${entries.join("\n")}\n`);
  const env = { HOME: chart, TZ: "UTC", KUBECONFIG: join(chart, "none") };
  return run(programs.helm, ["template", chart], { env }).finally(() => rmSync(chart, { recursive: true }));
}

async function helmResults(texts) {
  const { results } = parseYaml(succeeded(await helmTemplate(texts)), "helm");
  return results.map((result) => Buffer.from(result, "base64").toString());
}

test("the cases call every function that Helm shares", () => {
  const called = new Set(
    SUCCEEDING.flatMap(tokenize).flatMap(({ kind, text }) => (kind === "word" ? text : [])),
  );
  // These two can only fail.
  const uncalled = Object.keys(FUNCTIONS).filter(
    (name) => !called.has(name) && name !== "call" && name !== "fail",
  );
  expect(uncalled).toEqual(ONLY_IN_ARGO);
  expect(FAILING).toEqual(expect.arrayContaining(["{{ call .s }}", '{{ fail "no" }}']));
});

describeWith("helm")("Go templates agree with Helm", () => {
  let wanted;
  beforeAll(async () => {
    wanted = await helmResults(SUCCEEDING);
  });

  test.each(SUCCEEDING.map((text, index) => [text, index]))("%j", (text, index) => {
    expect(render(text, DATA, AS_HELM)).toBe(wanted[index]);
  });

  test.each(UNPARSABLE)("%j does not parse", async (text) => {
    expect((await helmTemplate([text])).stderr).toMatch(/parse error .*_case0/);
    expect(errorOf(() => compileGoTemplate(text))).toBeInstanceOf(Failure);
  });

  test.each(FAILING)("%j parses, and fails", async (text) => {
    const { stderr } = await helmTemplate([text]);
    expect(stderr).toMatch(/_case0|execution error/);
    expect(stderr).not.toContain("parse error");
    const template = compileGoTemplate(text);
    const error = errorOf(() => template(DATA, contextWith(AS_HELM)));
    expect(error).toBeInstanceOf(Failure);
    expect(error.message).not.toContain("internal error");
  });

  test("the functions that are left out exist", async () => {
    expect(await helmResults([`{{if false}}{{list ${LEFT_OUT.join(" ")}}}{{end}}`])).toEqual([""]);
  });

  // Helm has its own versions of these. Ours are Sprig's and Argo CD's.
  test.each([
    { text: '{{fromJson "[1]"}}', helm: /^map\[Error:/, ours: /^\[1\]$/ },
    { text: '{{fromJson "{"}}', helm: /^map\[Error:/, ours: /^<no value>$/ },
    { text: '{{fromYaml "- a"}}', helm: /^map\[Error:/, ours: /not a map$/ },
    { text: '{{fromYamlArray "a: 1"}}', helm: /^\[error/, ours: /not a list$/ },
    { text: "{{toYaml 1i}}", helm: /^$/, ours: /cannot hold a complex number$/ },
  ])("Helm overrides $text", async ({ text, helm, ours }) => {
    expect((await helmResults([text]))[0]).toMatch(helm);
    expect(errorOf(() => render(text))?.message ?? render(text)).toMatch(ours);
  });
});
