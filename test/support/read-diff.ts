import { diffManifests } from "../../lib/plan/manifests/diff.ts";
import { resourceItem } from "../../lib/views/plan/item.ts";
import { linesOf } from "../../lib/views/plan/lines.ts";

export const manifest = (kind, fields, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name: "a", namespace: "shop" },
  ...fields,
});

/** What `driftgate diff` says of the first kind in `next`, masked, and the lines that a view has for its changes. */
export async function readDiff(old, next, crds = []) {
  const side = (manifests) => [manifests].flat().map((each) => ({ manifest: each, file: "a.yaml", line: 1 }));
  const { resources } = await diffManifests(side(old), side(next), { crds, warn: () => {} });
  const resource = resources.find(({ kind }) => kind === [next].flat()[0].kind);
  const lines = linesOf(resourceItem({ ...resource, warnings: [] }));
  const shown = lines
    .slice(1)
    .map(({ mark, text }) => `${mark} ${text}`.trim().replace(/^([+-]?) *\|/, "$1|"));
  return { resource, changes: resource.changes, lines, shown, json: JSON.stringify(resources) };
}

/** The same for two versions of a file in a ConfigMap. */
export const readFileDiff = (name, old, next, oldOthers = [], newOthers = oldOthers) =>
  readDiff(
    [manifest("ConfigMap", { data: { [name]: old } }), ...oldOthers],
    [manifest("ConfigMap", { data: { [name]: next } }), ...newOthers],
  );
