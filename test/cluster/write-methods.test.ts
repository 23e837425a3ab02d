import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { afterEach, beforeEach, expect, test } from "vitest";
import { lastAppliedText } from "../../lib/apply/merge/last-applied.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { withoutLastApplied } from "../../lib/secrets/secret.ts";
import { diffOne } from "../support/diff.ts";
import { widgetCrd } from "../support/merge.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";
import { BUILTIN_CASES } from "../support/update-cases/built-in.ts";
import { app, podSpec } from "../support/update-cases/rows.ts";

const kindOf = createCatalog([]);
const APPLY = ["apply", "--validate=false", "--openapi-patch=false"];
const FORCE = { "argocd.argoproj.io/sync-options": "Force=true" };

function pathOf(manifest) {
  const { apiVersion, metadata } = manifest;
  const { plural, namespaced } = kindOf(manifest);
  const root = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}`;
  return `${root}${namespaced ? "/namespaces/default" : ""}/${plural}/${metadata.name}`;
}

/** A replace drops a claim's protection finalizer, and only a controller would put it back. */
function contentOf({
  status,
  metadata: { resourceVersion, generation, managedFields, finalizers = [], ...metadata },
  ...rest
}) {
  const { annotations = {}, ...others } = withoutLastApplied(metadata);
  const own = finalizers.filter((name) => !name.endsWith("-protection"));
  return { ...rest, metadata: { ...others, annotations, finalizers: own } };
}

describeWith(...KUBERNETES)("the plan's verdict on Argo CD's ways of writing, against kubectl", () => {
  let kube;
  let server;
  beforeEach(async () => {
    kube = await useKubernetes();
    server = connect(kube);
  });
  afterEach(() => server?.close());

  const kubectl = (args, ...manifests) =>
    kube.kubectl([...args, "-f-"], {
      input: manifests.map((manifest) => JSON.stringify(manifest)).join("\n"),
    });
  const read = async (manifest) => (await server.send("GET", pathOf(manifest))).body;
  const plan = (old, next, options = {}) => diffOne(old, next, { applier: "argo-cd", ...options });

  test.each([
    { name: "client-side apply", create: APPLY, write: APPLY, syncOptions: [] },
    {
      name: "replace",
      create: ["create", "--validate=false"],
      write: ["replace", "--validate=false"],
      syncOptions: ["Replace=true"],
    },
  ])(
    "every update of a built-in kind agrees under $name",
    { timeout: 600_000 },
    async ({ create, write, syncOptions }) => {
      const named = (manifest, i) => ({
        ...manifest,
        metadata: { ...manifest.metadata, name: `case-${i}-x` },
      });
      const rows = BUILTIN_CASES.filter(
        ({ old, status, want }) =>
          !status && want !== "invalid" && !/RoleBinding|CustomResourceDefinition/.test(old.kind),
      ).map(({ name, old, next }, i) => ({ name, old: named(old, i), next: named(next, i) }));
      const readAll = () => pLimit(4).map(rows, ({ old }) => read(old));

      expect((await kubectl(create, ...rows.map(({ old }) => old))).code).toBe(0);
      const before = await readAll();
      const { stdout } = await kubectl(write, ...rows.map(({ next }) => next));
      const after = await readAll();

      const disagreements = [];
      for (const [i, { name, old, next }] of rows.entries()) {
        const isSame = isDeepStrictEqual(contentOf(before[i]), contentOf(after[i]));
        const real = stdout.includes(`/${old.metadata.name} `) ? (isSame ? "same" : "update") : "replace";
        const liveOf = ({ kind }) => (kind === old.kind ? before[i] : undefined);
        for (const [basis, options] of Object.entries({ live: { liveOf }, Git: {} })) {
          const predicted = await plan(old, next, { syncOptions, writesUnchanged: true, ...options }).then(
            ({ action, refusal }) => (refusal ? "replace" : action),
            (error) => (error.code === "invalid-object" ? "replace" : error),
          );
          // Only the cluster tells whether a claim is bound, or a pod scheduled.
          const isOpen = basis === "Git" && predicted === "may-replace";
          if (predicted !== real && !isOpen)
            disagreements.push(`${name}: ${real}, but ${predicted} from ${basis}`);
        }
      }
      expect(disagreements).toEqual([]);
      expect(rows.length).toBeGreaterThan(200);
    },
  );

  test("the last manifest that fits into the annotation is the last that is not refused", async () => {
    const sized = (name, bytes) => {
      const of = (text) => ({
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name, namespace: "default", annotations: { a: "é" } },
        data: { a: `<é\n${text}` },
      });
      const taken = Buffer.byteLength(
        `aékubectl.kubernetes.io/last-applied-configuration${lastAppliedText(of(""))}`,
      );
      return of("x".repeat(bytes - taken));
    };
    const fitting = sized("fits", 256 * 1024);
    const larger = sized("over", 256 * 1024 + 1);
    const { stdout, stderr } = await kubectl(APPLY, fitting, larger);
    expect([stdout.trim(), stderr]).toEqual(["configmap/fits created", expect.stringContaining("Too long")]);
    expect((await plan(undefined, fitting)).refusal).toBeUndefined();
    expect((await plan(undefined, larger)).refusal).toContain("256 KiB");
  });

  test("auth reconcile recreates a binding for another role, unless the binding opts out", async () => {
    const binding = (autoupdate, role) => ({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: {
        name: `a-${autoupdate}`,
        annotations: { "rbac.authorization.kubernetes.io/autoupdate": autoupdate },
      },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    });
    const both = (role) => [binding("true", role), binding("false", role)];
    await kubectl(APPLY, ...both("view"));
    await kubectl(["auth", "reconcile"], ...both("edit"));
    await kubectl(APPLY, ...both("edit"));
    for (const [autoupdate, role, sync] of [
      ["true", "edit", "recreates"],
      ["false", "view", "fails"],
    ]) {
      expect((await read(binding(autoupdate, "view"))).roleRef.name).toBe(role);
      expect((await plan(binding(autoupdate, "view"), binding(autoupdate, "edit"))).replacement.sync).toBe(
        sync,
      );
    }
  });

  test("Force=true alone deletes a CRD that cannot be updated", async () => {
    const crd = (scope) => {
      const { metadata, spec, ...type } = widgetCrd("force.example.test", {});
      return { ...type, metadata: { ...metadata, annotations: FORCE }, spec: { ...spec, scope } };
    };
    await kubectl(APPLY, crd("Namespaced"));
    const isEstablished = ({ type, status }) => type === "Established" && status === "True";
    await eventually("the CRD", async () =>
      (await read(crd("Cluster"))).status.conditions?.some(isEstablished),
    );
    const { uid } = (await read(crd("Cluster"))).metadata;
    await kubectl([...APPLY, "--force"], crd("Cluster"));
    await eventually("its deletion", async () => (await read(crd("Cluster"))).metadata.uid !== uid);
    expect(await plan(crd("Namespaced"), crd("Cluster"))).toMatchObject({
      replacement: { sync: "recreates" },
      dataAtRisk: expect.stringContaining("every object"),
    });
  });

  test("Force=true cannot be combined with a server-side apply", async () => {
    const job = {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name: "a", annotations: FORCE },
      ...podSpec({ ...app(), restartPolicy: "Never" }),
    };
    expect((await kubectl(["apply", "--server-side", "--force"], job)).stderr).toContain(
      "cannot be used with",
    );
    expect((await plan(undefined, job, { syncOptions: ["ServerSideApply=true"] })).refusal).toContain(
      "Force=true",
    );
  });
});
