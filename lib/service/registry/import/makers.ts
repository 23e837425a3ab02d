import { toApplicationSpec } from "../../../argo/application/application.ts";
import { parseInstallation } from "../../../argo/installation/installation.ts";
import { secretType } from "../../../argo/installation/secrets.ts";
import { toResource } from "../../../argo/resources.ts";
import { unlessFailing } from "../../../base/failure.ts";
import { at, listAt, textAt } from "../../../base/json.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import { labelOf, type ResourceName } from "../names.ts";
import type { ArgoObjects } from "./read.ts";

export function liveName({ kind, metadata: { namespace = "", name = "" } }: Manifest): ResourceName {
  return { kind: kind as ResourceName["kind"], namespace, name };
}

/**
 * By label, the label of the set or application that makes an object in Argo CD, where driftgate will find it too.
 * A parent's `status.resources` tells, whichever way that Argo CD tracks its objects.
 */
export function makersIn({ applications, sets, secrets }: ArgoObjects): Map<string, string> {
  const installation = parseInstallation(
    secrets.flatMap((secret) => {
      const resource = secretType(secret) === "cluster" ? unlessFailing(() => toResource(secret)) : undefined;
      return resource && "registration" in resource ? resource.registration : [];
    }),
  );
  const makers = new Map<string, string>();

  for (const parent of applications) {
    const server = unlessFailing(() => installation.serverOf(toApplicationSpec(parent.spec).destination));
    if (!server || !installation.isHome(server)) continue;
    for (const entry of listAt(parent, "status", "resources")) {
      const [group = "", kind, namespace, name] = ["group", "kind", "namespace", "name"].map((key) =>
        textAt(entry, key),
      );
      // A resource that waits to be pruned has left Git, and a hook is not followed.
      const isFollowed = !at(entry, "requiresPruning") && !at(entry, "hook");
      if (isFollowed && group === (kind === "Secret" ? "" : "argoproj.io"))
        makers.set(`${kind} ${namespace}/${name}`, labelOf(liveName(parent)));
    }
  }
  // Of Secrets, driftgate follows only clusters'.
  for (const secret of secrets)
    if (secretType(secret) !== "cluster") makers.delete(labelOf(liveName(secret)));

  const setLabels = new Set(sets.map((set) => labelOf(liveName(set))));
  for (const application of applications) {
    const owner = listAt(application, "metadata", "ownerReferences").find(
      (each) => textAt(each, "kind") === "ApplicationSet",
    );
    const set = labelOf({
      ...liveName(application),
      kind: "ApplicationSet",
      name: textAt(owner, "name") ?? "",
    });
    if (setLabels.has(set)) makers.set(labelOf(liveName(application)), set);
  }

  // An application may manage itself, or the set that generates it. Such a loop needs a root.
  for (const label of [...setLabels, ...makers.keys()]) if (leadsBack(label, makers)) makers.delete(label);
  return makers;
}

function leadsBack(label: string, makers: ReadonlyMap<string, string>): boolean {
  const seen = new Set<string>();
  for (let next = makers.get(label); next !== undefined && !seen.has(next); next = makers.get(next))
    seen.add(next);
  return seen.has(label);
}
