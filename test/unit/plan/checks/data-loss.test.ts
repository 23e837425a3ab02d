import { describe, expect, test } from "vitest";
import { diffManifests } from "../../../../lib/plan/manifests/diff.ts";
import { assessed, briefOf } from "../../../support/checks.ts";
import {
  clusterObject,
  FILLER,
  object,
  syncOptions,
  widget,
  widgets,
  workload,
} from "../../../support/risky-manifests.ts";

const STORAGE = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const claim = (spec = {}, metadata = {}) =>
  object("v1", "PersistentVolumeClaim", "data", { spec: { ...STORAGE, ...spec } }, metadata);
const volume = (policy, spec = {}) =>
  clusterObject("v1", "PersistentVolume", "disk", {
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      csi: { driver: "disk.example.test", volumeHandle: "1" },
      ...(policy && { persistentVolumeReclaimPolicy: policy }),
      ...spec,
    },
  });
const storageClass = (reclaimPolicy, metadata = {}) =>
  clusterObject(
    "storage.k8s.io/v1",
    "StorageClass",
    "fast",
    { provisioner: "disk.example.test", reclaimPolicy },
    metadata,
  );
const database = (replicas, policy = {}, storageClassName = "fast") =>
  workload("db", replicas, {
    kind: "StatefulSet",
    spec: {
      persistentVolumeClaimRetentionPolicy: policy,
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: { ...STORAGE, storageClassName } }],
    },
  });
const NAMESPACE = clusterObject("v1", "Namespace", "shop");
const FORCE = syncOptions("Force=true,Replace=true");
const FAST = { storageClassName: "fast" };
const NO_PRUNING = { spec: { syncPolicy: { automated: {} } } };
const DEFAULT = { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } };
const CLAIM_LOSS = "the volume's data is deleted with the claim, unless its reclaim policy is Retain";

const losses = (old, next, options?) => briefOf(["data-loss"], old, next, options);
/** `platform` is what another application holds on both sides. */
const afterRemoving = (objects, platform = [], options?) =>
  losses({ shop: [FILLER, ...objects], platform }, { shop: [FILLER], platform }, options);

describe("an object that leaves Git", () => {
  test("a pruned claim is an error, with its file and a remedy", async () => {
    const { findings } = await assessed([FILLER, claim()], [FILLER]);
    expect(findings).toMatchObject([
      {
        code: "data-loss",
        severity: "error",
        object: { kind: "PersistentVolumeClaim", namespace: "shop", name: "data" },
        message: `is deleted, and ${CLAIM_LOSS}`,
        remedy: expect.stringContaining("Prune=false"),
        file: "shop/app.yaml",
      },
    ]);
  });

  test("CreateNamespace=true does not take a pruned Namespace over", async () => {
    const syncPolicy = { automated: { prune: true }, syncOptions: ["CreateNamespace=true"] };
    const spec = { syncPolicy, destination: { name: "in-cluster", namespace: "shop" } };
    expect(await afterRemoving([NAMESPACE], [], { spec })).toEqual([
      expect.stringMatching(/^error Namespace shop: is deleted, /),
    ]);
  });

  test("without automated pruning it is a warning", async () => {
    expect(await afterRemoving([claim()], [], NO_PRUNING)).toEqual([
      `warning PersistentVolumeClaim shop/data: is deleted at the next prune, and ${CLAIM_LOSS}`,
    ]);
  });

  test.each([
    ["Prune=false", [claim({}, syncOptions("Prune=false"))], []],
    ["a class that retains", [claim(FAST)], [storageClass("Retain")]],
    ["a default class that retains", [claim()], [storageClass("Retain", DEFAULT)]],
    [
      "a named volume that retains",
      [claim({ ...FAST, volumeName: "disk" })],
      [volume(), storageClass("Delete")],
    ],
    [
      "a volume that is reserved for it",
      [claim()],
      [volume("Retain", { claimRef: { namespace: "shop", name: "data" } })],
    ],
    ["static volumes that retain", [claim({ storageClassName: "" })], [volume("Retain")]],
    ["a retained volume that goes too", [claim({ volumeName: "disk" }), volume("Retain")], []],
    ["a StatefulSet that keeps its claims", [database(3)], []],
    ["a StatefulSet whose class retains", [database(3, { whenDeleted: "Delete" })], [storageClass("Retain")]],
    ["a CRD, which Argo CD never prunes", [widgets({ name: "v1" })], []],
    ["an object without data", [workload("web", 1)], []],
  ])("nothing is lost with %s", async (_, objects, platform) => {
    expect(await afterRemoving(objects, platform)).toEqual([]);
  });

  test.each([
    ["a class that deletes", [claim(FAST)], [storageClass("Delete")], "PersistentVolumeClaim"],
    [
      "another class that retains",
      [claim({ storageClassName: "slow" })],
      [storageClass("Retain", DEFAULT)],
      "PersistentVolumeClaim",
    ],
    [
      "a volume that deletes",
      [claim({ ...FAST, volumeName: "disk" })],
      [volume("Delete"), storageClass("Retain")],
      "PersistentVolumeClaim",
    ],
    [
      "a claim and its volume",
      [claim({ volumeName: "disk" }), volume("Delete")],
      [],
      "PersistentVolumeClaim",
    ],
    ["a volume alone", [volume("Delete")], [], "PersistentVolume"],
    ["whenDeleted: Delete", [database(3, { whenDeleted: "Delete" })], [], "StatefulSet"],
    ["an operator's database", [object("postgresql.cnpg.io/v1", "Cluster", "db")], [], "Cluster"],
  ])("%s gives one error", async (_, objects, platform, kind) => {
    expect(await afterRemoving(objects, platform)).toEqual([expect.stringMatching(`^error ${kind} `)]);
  });

  test("a policy that turns to Retain in the same change comes too late", async () => {
    const old = [claim({ volumeName: "disk" }), volume("Delete")];
    expect(await losses(old, [volume("Retain")])).toHaveLength(1);
  });

  test("a snapshot goes by its class", async () => {
    const version = "snapshot.storage.k8s.io/v1";
    const snapshot = object(version, "VolumeSnapshot", "nightly", {
      spec: { volumeSnapshotClassName: "disk" },
    });
    const under = (deletionPolicy) => [
      clusterObject(version, "VolumeSnapshotClass", "disk", { deletionPolicy }),
    ];
    expect(await afterRemoving([snapshot], under("Retain"))).toEqual([]);
    expect(await afterRemoving([snapshot], under("Delete"))).toHaveLength(1);
  });

  test("a claim that moves is safe, unless its old application may prune it first", async () => {
    const moving = (moved, options?) =>
      losses({ shop: [FILLER, moved], blog: [] }, { shop: [FILLER], blog: [moved] }, options);
    expect(await moving(claim(), NO_PRUNING)).toEqual([]);
    expect(await moving(claim({}, syncOptions("Prune=false")))).toEqual([]);
    expect(await moving(claim())).toEqual([
      expect.stringMatching(/^warning .*may be deleted before application argocd\/blog takes it over/),
    ]);
  });

  test("a Namespace says what Git still holds in it, the data first", async () => {
    expect(await afterRemoving([NAMESPACE], [workload("web", 1), claim()])).toEqual([
      "error Namespace shop: is deleted, and everything in the namespace is deleted with it; Git still holds PersistentVolumeClaim shop/data, Deployment shop/web, in application argocd/platform",
    ]);
  });

  test("a Namespace takes the claims that a StatefulSet would keep", async () => {
    expect(await afterRemoving([NAMESPACE, database(1)])).toEqual([
      expect.stringMatching(/^error Namespace shop: .*the claims of StatefulSet shop\/db included$/),
    ]);
  });

  test("a CRD that a diff deletes says which of its objects Git holds", async () => {
    const side = (...manifests) => manifests.map((manifest) => ({ manifest, file: "all.yaml", line: 1 }));
    const old = side(widgets({ name: "v1" }), widget("a"));
    const { assess } = await diffManifests(old, side(widget("a")), { crds: [], warn: () => {} });
    expect((await assess()).findings).toContainEqual(
      expect.objectContaining({
        code: "data-loss",
        message:
          "is deleted, and every object of this kind is deleted with it; Git still holds Widget shop/a",
      }),
    );
  });

  test("an Application that the plan does not follow is a warning", async () => {
    const finalizers = ["resources-finalizer.argocd.argoproj.io"];
    const child = object("argoproj.io/v1alpha1", "Application", "remote", {}, { finalizers });
    expect(await afterRemoving([child])).toEqual([
      expect.stringMatching(/^warning Application shop\/remote: is deleted/),
    ]);
  });
});

describe("an object that is made anew", () => {
  test("loses nothing if the sync only fails", async () => {
    expect(await losses([claim(FAST)], [claim({ storageClassName: "slow" })])).toEqual([]);
  });

  test("is an error under Force=true", async () => {
    expect(await losses([claim(FAST, FORCE)], [claim({ storageClassName: "slow" }, FORCE)])).toEqual([
      `error PersistentVolumeClaim shop/data: is deleted and recreated, and ${CLAIM_LOSS}`,
    ]);
  });

  test("a hook's claim counts only if it outlives the sync", async () => {
    const rerun = (policy) => {
      const annotations = {
        "argocd.argoproj.io/hook": "PreSync",
        "argocd.argoproj.io/hook-delete-policy": policy,
      };
      return losses([claim({}, { annotations })], [claim({}, { annotations }), FILLER]);
    };
    expect(await rerun("HookSucceeded")).toEqual([]);
    expect(await rerun("BeforeHookCreation")).toEqual([expect.stringContaining("is deleted and recreated")]);
  });
});

describe("an object that stays", () => {
  const SCALED = { whenScaled: "Delete" };

  test.each([
    [database(3, SCALED), database(1, SCALED), /^error .*scales from 3 to 1 .* the 2 pods that go$/],
    [database(3), database(2, SCALED), /^error .*scales from 3 to 2/],
    [database(3, SCALED), database(undefined, SCALED), /^warning .*may scale from 3 to 1/],
    [database(3), database(3, SCALED), /^warning .*changes whenScaled from Retain to Delete/],
    [database(3), database(3, { whenDeleted: "Delete" }), /^warning .*changes whenDeleted/],
    [volume(), volume("Delete"), /^warning .*changes persistentVolumeReclaimPolicy from Retain to Delete/],
    [storageClass("Retain", FORCE), storageClass("Delete", FORCE), /^warning .*changes reclaimPolicy/],
  ])("case %# says $2", async (old, next, says) => {
    expect(await losses([old], [next])).toEqual([expect.stringMatching(says)]);
  });

  test.each([
    ["a scale-down that retains", [database(3)], [database(1)]],
    ["a scale-up", [database(1, SCALED)], [database(3, SCALED)]],
    [
      "a scale-down whose class retains",
      [database(3, SCALED), storageClass("Retain")],
      [database(1, SCALED), storageClass("Retain")],
    ],
    ["a scale-down that the server refuses", [database(3, SCALED)], [database(1, SCALED, "slow")]],
    ["a class whose change the server refuses", [storageClass("Retain")], [storageClass("Delete")]],
    ["a new volume that deletes", [], [volume("Delete")]],
    ["a policy that turns to Retain", [volume("Delete")], [volume("Retain")]],
  ])("%s is no loss", async (_, old, next) => {
    expect(await losses(old, next)).toEqual([]);
  });
});

describe("a StatefulSet that is renamed", () => {
  const renamed = (set, name = "pg") => ({ ...set, metadata: { ...set.metadata, name } });

  test("starts with empty volumes", async () => {
    expect(await losses([database(2)], [renamed(database(2))])).toEqual([
      "warning StatefulSet shop/pg: takes the place of StatefulSet shop/db and starts with empty volumes, since claims are named after their set",
    ]);
  });

  test("has only the error if the old claims are deleted", async () => {
    const set = database(2, { whenDeleted: "Delete" });
    expect(await losses([set], [renamed(set)])).toEqual([
      expect.stringMatching(/^error StatefulSet shop\/db/),
    ]);
  });

  const withSpec = (set, spec) => ({ ...set, spec: { ...set.spec, ...spec } });
  const restored = { metadata: { name: "data" }, spec: { ...STORAGE, dataSource: { kind: "A", name: "a" } } };
  const other = JSON.parse(JSON.stringify(database(2)).replace(/"image":"[^"]*"/, '"image":"other:1"'));
  test.each([
    ["its claims are restored", [renamed(withSpec(database(2), { volumeClaimTemplates: [restored] }))]],
    ["Git holds its claims", [renamed(database(2)), renamed(claim(), "data-pg-0")]],
    ["the new set runs another program", [renamed(other)]],
    ["the old set stays", [database(2), renamed(database(2))]],
  ])("is no finding if %s", async (_, next) => {
    expect(await losses([database(2)], next)).toEqual([]);
  });
});
