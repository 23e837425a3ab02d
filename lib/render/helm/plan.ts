import { type HelmOptions, helmOptions } from "../../argo/application/helm-options.ts";
import { invalidInput } from "../../base/failure.ts";
import type { Capabilities } from "../../kube/catalog.ts";
import { gather } from "../../repository/hosts.ts";
import type { RenderJob, SourceContext } from "../renderer/job.ts";
import { layOut } from "./chart.ts";
import { newBudget } from "./chart-files.ts";
import { buildChart } from "./dependencies.ts";
import { explain } from "./explain.ts";
import { readOutput } from "./output.ts";
import { checkSchemas } from "./schemas.ts";
import { planValues } from "./values.ts";
import { mayVary } from "./variation.ts";

const CHART_DIRECTORY = "chart";

/** The run of `helm template` that renders a source, with its dependencies and values as local files. */
export async function planHelm(context: SourceContext): Promise<RenderJob> {
  const options = helmOptions(context.source);
  const build = { context, passCredentials: !!options.passCredentials, budget: newBudget() };
  const work = [buildChart(build, context.directory), planValues(context, options)] as const;
  await gather<unknown>(work);
  const [chart, values] = await Promise.all(work);
  if (!options.skipSchemaValidation) await checkSchemas(chart);

  const { kubeVersion, apiVersions } = await capabilitiesFor(context, options);
  const namespace = options.namespace || context.destinationNamespace;
  return {
    tool: "helm",
    args: [
      "template",
      ...(namespace ? [`--namespace=${namespace}`] : []),
      ...(kubeVersion ? [`--kube-version=${versionNumbers(kubeVersion)}`] : []),
      ...apiVersions.map((apiVersion) => `--api-versions=${apiVersion}`),
      ...values.args,
      ...(options.skipCrds ? [] : ["--include-crds"]),
      ...(options.skipTests ? ["--skip-tests"] : []),
      ...(options.skipSchemaValidation ? ["--skip-schema-validation"] : []),
      // Not --name-template, which would run the name as a template that can look up hosts.
      "--",
      options.releaseName || context.applicationName,
      `./${CHART_DIRECTORY}`,
    ],
    files: new Map([...layOut(chart, CHART_DIRECTORY), ...values.valueFiles, ...values.parameterFiles]),
    readOutput: (output) => readOutput(chart, output),
    explain: (message) => explain(chart, values, message),
    mayVary: () => mayVary(chart, values),
  };
}

/** Asking makes the cluster an input of the application, so it is asked only for want of an option. */
async function capabilitiesFor(context: SourceContext, options: HelmOptions): Promise<Capabilities> {
  const { kubeVersion } = options;
  const apiVersions = options.apiVersions?.length ? options.apiVersions : undefined;
  if (kubeVersion && apiVersions) return { kubeVersion, apiVersions };
  const cluster = await context.capabilities();
  return { kubeVersion: kubeVersion || cluster.kubeVersion, apiVersions: apiVersions ?? cluster.apiVersions };
}

/** A vendor's suffix, as in `v1.30.4-eks-a737599`, would count as a prerelease and fail charts' version ranges. */
function versionNumbers(kubeVersion: string): string {
  const numbers = /^\s*v?(\d+(?:\.\d+)+)/.exec(kubeVersion)?.[1];
  if (numbers) return numbers;
  throw invalidInput(`helm.kubeVersion: ${JSON.stringify(kubeVersion)} is not a version such as 1.34.0`);
}
