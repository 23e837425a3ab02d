import { invalidInput } from "../../../lib/base/failure.ts";
import { stringifyJson } from "../../../lib/base/json.ts";
import { diffManifests } from "../../../lib/plan/manifests/diff.ts";
import type { Diff } from "../../../lib/plan/model/diff.ts";
import type { Severity } from "../../../lib/plan/model/finding.ts";
import type { Assessment } from "../../../lib/plan/model/plan.ts";
import type { Resource } from "../../../lib/plan/model/resource.ts";
import { resourcesHtml } from "../../../lib/views/html/standalone.ts";
import { resourcesMarkdown } from "../../../lib/views/plan/markdown.ts";
import { resourcesText } from "../../../lib/views/plan/text.ts";
import { readCrds } from "../../input/read-text.ts";
import { EXIT_FINDINGS } from "../../output/exit-codes.ts";
import { describeFailingFindings } from "../../output/findings.ts";
import { failOn, usesColour, warn } from "../../output/output.ts";
import type { BuildOptions } from "./build.ts";
import { readSide } from "./side.ts";

const VIEWS = {
  text: (resources: readonly Resource[], assessment: Assessment) =>
    resourcesText(resources, { colour: usesColour() }, assessment),
  json: (resources: readonly Resource[], assessment: Assessment) =>
    stringifyJson({ resources, ...assessment } satisfies Diff),
  markdown: (resources: readonly Resource[], assessment: Assessment, limit: number) =>
    resourcesMarkdown(resources, { limit }, assessment),
  html: resourcesHtml,
};

type Options = BuildOptions & {
  output: keyof typeof VIEWS;
  clientSide?: true;
  failOn?: Severity;
  maxSize: number;
};

export async function diff(oldPath: string, newPath: string, options: Options): Promise<void> {
  if ([oldPath, newPath, ...(options.crd ?? [])].filter((path) => path === "-").length > 1)
    throw invalidInput("only one input can be stdin");
  const old = await readSide(oldPath, options);
  const next = await readSide(newPath, options);
  if (old.length + next.length === 0)
    throw invalidInput(`neither ${oldPath} nor ${newPath} holds a manifest`);

  const { namespace, clientSide } = options;
  const { resources, assess } = await diffManifests(old, next, {
    crds: readCrds(options.crd),
    namespace,
    clientSide,
    warn,
  });
  const assessment = await assess();
  process.stdout.write(`${VIEWS[options.output](resources, assessment, options.maxSize).trimEnd()}\n`);
  failOn(describeFailingFindings({ ...assessment, failOn: options.failOn }));
  if (resources.some(({ action, refusal }) => action !== "same" || refusal)) process.exitCode = EXIT_FINDINGS;
}
