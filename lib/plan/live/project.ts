// A project that Git does not hold may still be read from the cluster where Argo CD runs.

import { type Installation, withRegistrations } from "../../argo/installation/installation.ts";
import { DEFAULT_PROJECT, PROJECT_KIND, projectNameOf, toProject } from "../../argo/installation/projects.ts";
import { whyApplicationIsForbidden } from "../../argo/rules/permissions.ts";
import { Failure } from "../../base/failure.ts";
import { refuseForbidden } from "../../desired/application/rules.ts";
import type { RenderedApplication } from "../../desired/fleet/state.ts";
import { toManifests } from "../../kube/manifest.ts";
import { type SharedReads, unlessRefused } from "./cluster.ts";

const apiVersion = "argoproj.io/v1alpha1";

/** The installation with the application's project from the cluster. Throws if that is missing, or forbids the application. */
export async function withLiveProject(
  render: RenderedApplication,
  installation: Installation,
  cluster: SharedReads,
): Promise<Installation> {
  const { application, server } = render;
  const name = projectNameOf(application);
  if (installation.projects.has(name) || !installation.isHome(server)) return installation;
  const served = (await cluster.served(apiVersion)).get(PROJECT_KIND);
  if (!served) return installation;

  const projects = { apiVersion, plural: served.plural, namespace: installation.namespace };
  const live = await unlessRefused(cluster.getOnce(projects, name));
  if (live === undefined && name !== DEFAULT_PROJECT) {
    const message = `spec.project: the project ${JSON.stringify(name)} is neither in Git nor in the cluster's namespace ${installation.namespace}`;
    throw new Failure("invalid-spec", message, { code: "unknown-project" });
  }
  if (!live) return installation;
  const completed = withRegistrations(installation, toManifests(live).map(toProject));
  const refusal = whyApplicationIsForbidden(application, completed);
  if (refusal) throw refusal;
  refuseForbidden(render, application, completed);
  return completed;
}
