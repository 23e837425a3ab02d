import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { openFolder } from "../../../cli/commands/ci/folder.ts";
import { installRenderers } from "../../../cli/commands/ci/install.ts";
import { splitWords } from "../../../cli/commands/ci/words.ts";
import { archiveOf } from "../../support/charts.ts";
import { ACTION, TEMPLATE, WORKFLOW } from "../../support/ci-runners.ts";
import { serve, temporaryFolder } from "../../support/repositories.ts";

test.each([
  ["", []],
  ["--clusters a.yaml\n  --exclude 'b c/**'\n", ["--clusters", "a.yaml", "--exclude", "b c/**"]],
  [`--root="it's" $HOME ''`, ["--root=it's", "$HOME", ""]],
])("the arguments %j are split", (text, words) => {
  expect(splitWords(text)).toEqual(words);
});

test("a quote that is not closed is an error", () => {
  expect(() => splitWords("--root 'a b")).toThrow("not closed");
});

test("no script of the action holds an expression, and the manual passes only inputs that it has", () => {
  expect(ACTION.runs.steps.filter(({ run = "" }) => run.includes("${{"))).toEqual([]);
  expect(Object.keys(ACTION.inputs)).toEqual(
    expect.arrayContaining(Object.keys(WORKFLOW.jobs.plan.steps[1].with)),
  );
});

const PUSH = { CI_PIPELINE_SOURCE: "push", CI_COMMIT_BRANCH: "topic" };
const OPEN = { CI_OPEN_MERGE_REQUESTS: "shop/deploy!7" };

test.each([
  {
    what: "a merge request",
    variables: { CI_PIPELINE_SOURCE: "merge_request_event", ...OPEN },
    runs: "with the plan",
  },
  { what: "a push to its branch", variables: { ...PUSH, ...OPEN }, runs: "not" },
  { what: "a push to another branch", variables: PUSH, runs: "without it" },
  {
    what: "a push to the default branch",
    variables: { ...PUSH, ...OPEN, CI_COMMIT_BRANCH: "main" },
    runs: "without it",
  },
  {
    what: "a push to a protected branch",
    variables: { ...PUSH, ...OPEN, CI_COMMIT_REF_PROTECTED: "true" },
    runs: "without it",
  },
  { what: "a tag", variables: { CI_PIPELINE_SOURCE: "push", CI_COMMIT_TAG: "v1" }, runs: "without it" },
  ...["schedule", "web", "trigger", "pipeline"].map((source) => ({
    what: `the source ${source}`,
    variables: { ...PUSH, ...OPEN, CI_PIPELINE_SOURCE: source },
    runs: "without it",
  })),
])("on GitLab, the pipeline for $what runs $runs", ({ variables, runs }) => {
  const values = { CI_DEFAULT_BRANCH: "main", ...variables };
  function allows(rules) {
    const rule = rules.find((each) =>
      runInNewContext((each.if ?? "true").replaceAll("$", "values."), { values }),
    );
    return !!rule && rule.when !== "never";
  }
  const plans = allows(TEMPLATE["driftgate-plan"].rules) ? "with the plan" : "without it";
  expect(allows(TEMPLATE.workflow.rules) ? plans : "not").toBe(runs);
});

describe.runIf(process.platform === "linux" && process.arch === "x64")(
  "a renderer that is not on PATH",
  () => {
    const ARCHIVE = archiveOf({ "linux/renderer": "a program" });
    const SHA256 = createHash("sha256").update(ARCHIVE).digest("hex");

    async function start(served) {
      const state = { downloads: 0, warnings: [], folder: openFolder(temporaryFolder(), "") };
      const store = await serve((_, response) => response.end(served, () => state.downloads++));
      const { url } = await serve((_, response) => response.writeHead(302, { location: store.url }).end());
      const releases = { renderer: { url, sha256: SHA256, member: "linux/renderer" } };
      const install = () =>
        installRenderers(state.folder, { releases, warn: (text) => state.warnings.push(text) });
      return Object.assign(state, { install, program: join(state.folder.bin, "renderer") });
    }

    test("is downloaded once, and again if the cached archive was changed", async () => {
      const state = await start(ARCHIVE);
      await state.install();
      await state.install();
      expect(state.downloads).toBe(1);
      writeFileSync(join(state.folder.downloads, SHA256), "another archive");
      await state.install();
      expect([state.downloads, state.warnings, readFileSync(state.program, "utf8")]).toEqual([
        2,
        [],
        "a program",
      ]);
    });

    test("is not installed if its checksum differs", async () => {
      const state = await start("another archive");
      await state.install();
      expect(state.warnings).toEqual([expect.stringContaining("SHA-256")]);
      expect(existsSync(state.program)).toBe(false);
    });
  },
);
