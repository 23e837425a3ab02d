// The files that driftgate.yaml lists under `clusters`.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { WorkingChange } from "../../lib/adapters/checkout/working-change.ts";
import { type Resource, readManifests } from "../../lib/argo/resources.ts";
import { Failure, invalidInput } from "../../lib/base/failure.ts";
import { resourcesAmong } from "../../lib/desired/generate.ts";
import { decodeText } from "../../lib/kube/yaml/text.ts";
import { bySide, type Sided } from "../../lib/plan/change/sides.ts";
import { CONFIG_FILE } from "../../lib/plan/discovery/config.ts";
import { isSettingsName } from "../../lib/plan/discovery/settings.ts";
import type { Tree } from "../../lib/repository/tree.ts";
import { readResourceFiles } from "../input/resource-files.ts";
import { pathInCheckout, readFile } from "./files.ts";

/** From a file that the change brings or edits, only clusters, projects and Argo CD's settings are taken. */
export async function readClusterFiles(
  checkout: WorkingChange,
  listed: readonly string[],
): Promise<Sided<Resource[]> & { trusted: Resource[] }> {
  async function read(path: string, tree: Tree): Promise<Resource[] | undefined> {
    const bytes = await readFile(tree, path);
    return (
      bytes && resourcesAmong(readManifests(decodeText(bytes, path), path)).map(({ resource }) => resource)
    );
  }
  const isPublic = (resource: Resource) =>
    "registration" in resource &&
    (["cluster", "project", "project-list"].includes(resource.registration.type) ||
      isSettingsName(resource.registration.name));

  const found = bySide((): Resource[] => []);
  const trusted: Resource[] = [];
  for (const path of new Set(listed)) {
    // A file that is broken on the base must not block its repair.
    const base = await read(path, checkout.base.tree).catch((error) =>
      error instanceof Failure ? undefined : Promise.reject(error),
    );
    const head = await read(path, checkout.head.tree);
    if (!base && !head) {
      const ignored = readIgnored(checkout, path);
      for (const list of [found.base, found.head, trusted]) list.push(...ignored);
      continue;
    }
    const changed = head?.filter(isPublic);
    trusted.push(...(base ?? []));
    found.base.push(...(base ?? changed ?? []));
    found.head.push(...(base ?? []).filter((resource) => !isPublic(resource)), ...(changed ?? []));
  }
  return { ...found, trusted };
}

/** A file that Git ignores is no part of the change: CI, or the user, put it there. */
function readIgnored(checkout: WorkingChange, path: string): Resource[] {
  const file = join(checkout.folder, path);
  if (!existsSync(file) || pathInCheckout(checkout, realpathSync(file)) === undefined)
    throw invalidInput(`${CONFIG_FILE}: the file of clusters ${path} does not exist in the checkout`);
  return readResourceFiles([file]).map(({ resource }) => resource);
}
