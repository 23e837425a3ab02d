import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parseInstallation } from "../../lib/argo/installation/installation.ts";
import { applyMergePatch } from "../../lib/base/merge-patch.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { objectKey } from "../../lib/kube/identity.ts";
import { diffApplication } from "../../lib/plan/application.ts";
import { ownershipFromLive } from "../../lib/plan/ownership/live.ts";
import { CLI } from "../support/dev.ts";
import { diffOne, rendered } from "../support/diff.ts";
import { DIGEST_KEY } from "../support/fixtures.ts";
import { run } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { temporaryFolder } from "../support/repositories.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";
import { app, claim, labelled, podSpec, spec, tolerating, workload } from "../support/update-cases/rows.ts";

const kindOf = createCatalog([]);
const patched = (base, ...patches) => patches.reduce(applyMergePatch, base);
const object = (apiVersion, kind, fields) => ({ apiVersion, kind, metadata: { name: "a" }, ...fields });

const deployment = object("apps/v1", "Deployment", workload);
const reselected = patched(deployment, spec({ selector: { matchLabels: { tier: "a" } } }));
const job = object("batch/v1", "Job", podSpec({ ...app(), restartPolicy: "Never" }));
const service = object("v1", "Service", spec({ type: "NodePort", ports: [{ port: 80 }] }));
const pod = object("v1", "Pod", spec({ ...app(), ...tolerating("a") }));
const volumeClaim = object("v1", "PersistentVolumeClaim", spec(claim));
const statefulSet = patched(
  object("apps/v1", "StatefulSet", workload),
  spec({ volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] }),
);
const secret = object("v1", "Secret", { immutable: true, stringData: { a: "hunter2" } });
const ALL = [deployment, job, service, pod, volumeClaim, statefulSet, secret];

describeWith(...KUBERNETES)("the diff and live objects", () => {
  let kube;
  beforeAll(async () => {
    kube = await useKubernetes();
  });

  const apply = (manifest, manager = "argocd-controller") =>
    kube.kubectl(["apply", "--server-side", "--force-conflicts", `--field-manager=${manager}`, "-f-"], {
      input: JSON.stringify(manifest),
    });
  const get = (manifest) =>
    kube.kubectl(["get", "-f-", "-ojson", "--show-managed-fields"], { input: JSON.stringify(manifest) });

  let count = 0;
  /** Plans a change over what `live` and another manager's `added` make, and then applies it. */
  async function plan({ old = undefined, next, live = undefined, added = undefined }) {
    const metadata = { name: `case-${count++}`, namespace: "default" };
    const named = (manifest) => manifest && patched(manifest, { metadata });
    const [before, after] = [named(old), named(next)];
    if (live) expect((await apply(named(live))).stderr).toBe("");
    if (added) expect((await apply(named(object(live.apiVersion, live.kind, added)), "hpa")).stderr).toBe("");
    const found = live && JSON.parse((await get(after)).stdout).items[0];
    const version = (manifest) => ({
      application: { metadata: {}, spec: { syncPolicy: { syncOptions: ["ServerSideApply=true"] } } },
      server: "here",
      objects: rendered(manifest),
      kindOf,
    });
    const seen = ownershipFromLive(found, rendered(before)[0], kindOf(after), {
      digestKey: DIGEST_KEY,
      ignored: [],
      ignoredManagers: [],
    });
    const byId = (value) => new Map([[objectKey(after), value]]);
    const { resources, drift } = await diffApplication({
      old: version(before),
      next: version(after),
      installation: parseInstallation([]),
      liveState: { restsOn: "live", seen: byId(seen), live: byId(found) },
    });
    return { ...resources[0], drift, isAccepted: (await apply(after)).code === 0 };
  }

  test.each([
    ["new in Git", undefined],
    ["changed elsewhere in Git", deployment],
  ])("an object that is %s is refused over another live selector", async (_, old) => {
    expect(await plan({ old, next: patched(deployment, labelled), live: reselected })).toMatchObject({
      isAccepted: false,
      action: "replace",
      replacement: { sync: "fails" },
      warnings: [expect.stringContaining("refuses to change spec.selector")],
    });
  });

  test("a selector that the cluster has already is an update", async () => {
    const planned = await plan({ old: deployment, next: reselected, live: reselected });
    expect(planned).toMatchObject({ isAccepted: true, action: "update" });
    expect(planned.changes.map(({ path, forces }) => [path, forces])).toEqual([
      ["spec.selector.matchLabels.tier", undefined],
    ]);
  });

  test("a changed object that is missing is created", async () => {
    const planned = await plan({ old: deployment, next: reselected });
    expect(planned).toMatchObject({ isAccepted: true, action: "create", changes: [{}], drift: [{}] });
    expect(planned.replacement).toBeUndefined();
  });

  test.each(ALL)("what the server adds to a $kind is no refusal", async (live) => {
    const next = patched(live, labelled);
    expect(await plan({ old: live, next, live })).toMatchObject({ isAccepted: true, action: "update" });
    const action = live === secret ? "may-replace" : "create";
    expect(await plan({ next, live })).toMatchObject({ isAccepted: true, action });
  });

  test.each(ALL)("with Replace=true, the verdict on a $kind is the server's", async (base) => {
    const old = patched(base, { metadata: { name: "put", namespace: "default" } });
    const next = patched(old, labelled);
    await apply(old);
    const [live] = JSON.parse((await get(old)).stdout).items;
    const { action } = await diffOne(old, next, { syncOptions: ["Replace=true"], liveOf: () => live });
    const { code } = await kube.kubectl(["replace", "-f-"], { input: JSON.stringify(next) });
    expect(action).toBe(code === 0 ? "update" : "replace");
  });

  test("what another manager adds is no refusal", async () => {
    const [live, added] = [volumeClaim, spec({ volumeName: "a", storageClassName: "a" })];
    expect(await plan({ old: live, next: patched(live, labelled), live, added })).toMatchObject({
      isAccepted: true,
      action: "update",
    });
  });

  test("a Secret that is immutable only in the cluster is refused, and no value is shown", async () => {
    const old = patched(secret, { immutable: null });
    const next = patched(secret, { stringData: { a: "hunter3" } });
    const planned = await plan({ old, next, live: secret });
    expect(planned).toMatchObject({ isAccepted: false, action: "replace" });
    expect(JSON.stringify(planned)).not.toMatch(/hunter|aHVudGVy|hmac/);
  });

  test("dropped replicas are a removal if another manager holds them", async () => {
    const old = patched(deployment, spec({ replicas: 2 }));
    const held = await plan({ old, next: deployment, live: old, added: spec({ replicas: 5 }) });
    expect(held.changes).toEqual([
      { path: "spec.replicas", steps: ["spec", "replicas"], type: "remove", old: 2 },
    ]);
    expect(held.warnings).toEqual([expect.stringContaining("stays in the cluster")]);
    expect((await plan({ old, next: deployment, live: old })).changes).toMatchObject([{ old: 2, new: 1 }]);
  });

  test("manifests and the server's view of them are the same, both ways", async () => {
    const headless = patched(service, { metadata: { name: "b" } }, spec({ type: null, clusterIP: "None" }));
    const items = [...ALL, headless, object("v1", "Namespace", {})];
    const cwd = temporaryFolder();
    const list = { apiVersion: "v1", kind: "List", items };
    expect((await apply(list)).stderr).toBe("");
    writeFileSync(join(cwd, "git"), JSON.stringify(list));
    writeFileSync(join(cwd, "live"), (await get(list)).stdout);
    for (const sides of [
      ["git", "live"],
      ["live", "git"],
    ]) {
      const { stdout } = await run(process.execPath, [CLI, "diff", ...sides, "-o", "json"], { cwd });
      const { resources } = JSON.parse(stdout);
      expect(resources.filter(({ action, warnings }) => action !== "same" || warnings)).toEqual([]);
      expect(resources).toHaveLength(items.length);
    }
  });
});
