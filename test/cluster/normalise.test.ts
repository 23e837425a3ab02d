import { afterAll, beforeAll, expect, test } from "vitest";
import { without, withoutNulls } from "../../lib/base/json.ts";
import { declareFields } from "../../lib/guard/claims/declare.ts";
import { findDrift } from "../../lib/guard/drift.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { withoutAllocated } from "../../lib/kube/normalise/allocated.ts";
import { asStored, normalise } from "../../lib/kube/normalise/stored.ts";
import { KUBERNETES_VERSION } from "../../lib/kube/schema/builtin-schemas.generated.ts";
import { predict } from "../support/merge.ts";
import { connect } from "../support/merge-server.ts";
import { DIFFERENT, SAME } from "../support/normalise-cases.ts";
import { collectionOf, probes, startDecoder, zerosModule } from "../support/normalise-probe.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const kindOf = createCatalog([]);

/** Admission plugins or the clock have a hand in these, or an empty one is taken away whole. */
const UNPREDICTED = /^core\.v1\.(Node|Pod|PersistentVolume(Claim)?)$|NodeSpec|DeviceTaint$|WebhookConversion/;

/** Required fields whose zero, which the server fills in and we do not, never passes validation. */
const NEVER_ZERO = {
  "core.v1.HTTPGetAction": "port",
  "core.v1.ServicePort": "targetPort",
  "core.v1.ServiceSpec": "internalTrafficPolicy",
  "core.v1.TCPSocketAction": "port",
  "resource.v1.Counter": "value",
  "resource.v1.DeviceCapacity": "value",
};

/** The creator of these also owns a null, or a value that the server adds or takes away later. */
const OWNS_UNSTORED = /ExternalName|projected|DaemonSet/;

describeWith(...KUBERNETES)("normalisation, against a real API server", () => {
  let kube;
  let client;
  let decoder;
  let release;
  beforeAll(async () => {
    kube = await useKubernetes();
    client = connect(kube);
    decoder = await startDecoder(kube, client.send);
    const { major, minor } = (await client.send("GET", "/version")).body;
    release = `${major}.${minor}`;
  });
  afterAll(async () => {
    decoder?.stop();
    client?.close();
  });
  const isOtherRelease = () => release !== KUBERNETES_VERSION && process.env.CI !== "true";

  async function create(manifest) {
    const path = `${collectionOf(manifest)}?dryRun=All&fieldManager=test`;
    const { status, body } = await client.send("POST", path, manifest);
    expect(status, body.message).toBe(201);
    return body;
  }

  test.for([...SAME, ...DIFFERENT])("%s", async ([name, ...manifests], { skip }) => {
    skip(isOtherRelease(), "the API server on PATH is another release");
    for (const manifest of manifests) {
      const kind = kindOf(manifest);
      const live = await create(manifest);
      const wanted = asStored(
        { ...manifest, metadata: { ...manifest.metadata, namespace: "default" } },
        kind,
      );
      const { uid, creationTimestamp, generation, managedFields, ...metadata } = live.metadata;
      const readBack = withoutNulls({ ...without(live, ["status"]), metadata });
      expect(asStored(live, kind)).toEqual(readBack);
      expect(wanted).toEqual(withoutAllocated(readBack, wanted, kind));

      const declared = declareFields(manifest.stringData ? wanted : manifest, kind.schema);
      expect(findDrift(declared, { before: undefined, after: live, schema: "built-in" })).toEqual([]);

      if (OWNS_UNSTORED.test(name)) continue;
      const predicted = predict({ op: "update", manager: "test", config: manifest }).object;
      expect(predicted.metadata.managedFields?.[0].fieldsV1).toEqual(managedFields?.[0].fieldsV1);
    }
  });

  test("the committed table of zeros is what the server does", async ({ skip }) => {
    skip(isOtherRelease(), "the API server on PATH is another release");
    await expect(await zerosModule(decoder.decode)).toMatchFileSnapshot(
      "../../lib/kube/schema/zeros.generated.ts",
    );
  });

  test("every type, empty and full of zeros, is defaulted as the server does it", async ({ skip }) => {
    skip(isOtherRelease(), "the API server on PATH is another release");
    for (const { type, zeros, place, find } of probes().filter((probe) => !UNPREDICTED.test(probe.type))) {
      const comparable = (value) => value && without(withoutNulls(value), ["metadata", NEVER_ZERO[type]]);
      for (const manifest of [place({}), place(zeros)]) {
        const kind = kindOf(manifest);
        const [ours, theirs] = [normalise(manifest, kind), await decoder.decode(manifest)];
        expect.soft(comparable(find(ours)), type).toEqual(comparable(find(theirs)));
      }
    }
  });
});
