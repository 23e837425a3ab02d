import { parseYaml } from "../../lib/kube/yaml/yaml.ts";
import { blocksIn } from "./markdown.ts";
import { run } from "./processes.ts";

const [workflow, pipeline] = blocksIn("docs/ci.md", "yaml").map((text) => parseYaml(text, "docs/ci.md"));

export const GITHUB_STEPS = workflow.jobs.plan.steps;
export const GITLAB_JOB = pipeline.plan;

export const githubScript = (name) => GITHUB_STEPS.find((step) => step.name === name).run;

/** As both runners do it: the first command that fails ends the script. */
export const runScript = (script, options) => run("bash", ["-eo", "pipefail", "-c", script], options);
