// Sources that Argo CD renders with another tool, or another version of one, than driftgate would.

import type { Source } from "../../argo/application/application.ts";
import type { Tool } from "../../argo/application/source-type.ts";
import { Failure } from "../../base/failure.ts";
import { textAt } from "../../base/json.ts";
import type { PreparedSource } from "../../render/renderer/renderer.ts";
import type { EvaluationContext } from "./context.ts";

const majorOf = (version: string) => /^\D*(\d+)(?:\.|$)/.exec(version)?.[1];

export async function refuseOtherTools(
  source: Source,
  { tool, programs: used = [] }: PreparedSource & { readonly tool: Tool },
  { fleet, programs }: EvaluationContext,
): Promise<void> {
  const name = tool === "Directory" && used.includes("jsonnet") ? "jsonnet" : tool.toLowerCase();
  if (fleet.installation.rules.disabledTools?.includes(name))
    throw new Failure(
      "unsupported",
      `argocd-cm sets ${name}.enable to false, so Argo CD does not render it with ${name}`,
    );

  const wanted = tool === "Kustomize" && textAt(source.kustomize, "version");
  if (!wanted) return;
  const installed = await programs.version("kustomize");
  if (majorOf(wanted) !== majorOf(installed))
    throw new Failure(
      "unsupported",
      `kustomize.version ${JSON.stringify(wanted)} is not supported: the installed Kustomize is ${installed}`,
    );
}
