import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { afterAll, beforeAll, expect, test } from "vitest";
import { comparable, predict, widgetCrd } from "../support/merge.ts";
import { createRandom, flipAtomicity, randomSchema, randomValue } from "../support/merge-random.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const STEPS = Number(process.env.MERGE_STEPS ?? 600);
const SEED = Number(process.env.MERGE_SEED ?? 1);
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const OBJECTS = ["one", "two", "three", "four", "five"];
const STEPS_PER_PHASE = 10;
const STEPS_PER_SCHEMA = 2 * STEPS_PER_PHASE * OBJECTS.length;
const TEXT_MAP = { type: "object", additionalProperties: { type: "string" } };

function randomStep(random, crd, name, live) {
  const { chance, pick, some } = random;
  const [{ schema, subresources }] = crd.spec.versions;
  const { spec, status } = schema.openAPIV3Schema.properties;
  const op = chance(0.75) ? "apply" : "update";
  const fresh = randomValue(random, spec);
  const edits = op === "update" && live;
  const config = {
    apiVersion: `${crd.spec.group}/v1`,
    kind: "Widget",
    metadata: {
      name,
      namespace: "default",
      ...(edits && { resourceVersion: live.metadata.resourceVersion }),
      ...(edits && chance(0.05) && { managedFields: [{}] }),
      ...(chance(0.2) && {
        labels: Object.fromEntries(some(["a", "b"]).map((key) => [key, pick(["1", "2"])])),
      }),
      ...(chance(0.2) && { finalizers: some(["example.test/a", "example.test/b"]) }),
    },
    ...(chance(0.95) && { spec: edits && chance(0.7) ? { ...live.spec, ...fresh } : fresh }),
    ...(chance(0.25) && { status: randomValue(random, status) }),
  };
  const subresource = live && subresources && chance(0.1) ? "status" : undefined;
  return {
    crd,
    live,
    config,
    op,
    subresource,
    manager: pick(["alpha", "beta", "gamma"]),
    force: chance(0.4),
  };
}

describeWith(...KUBERNETES)("the structured merge, against a real API server", () => {
  let kube;
  let server;
  beforeAll(async () => {
    kube = await useKubernetes();
    server = connect(kube);
  });
  afterAll(() => {
    server?.close();
  });

  /** The default of `revision` shows when the server has begun to use this schema. */
  async function install(group, spec, version, revision) {
    const crd = widgetCrd(
      group,
      { spec, status: TEXT_MAP, revision: { type: "integer", default: revision } },
      version,
    );
    const answer = await server.write(CRDS, { op: "apply", config: crd, manager: "test" });
    if (!answer.object) return undefined;
    const probe = { apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "probe" } };
    const path = `/apis/${group}/v1/namespaces/default/widgets?dryRun=All`;
    await eventually(group, async () => (await server.send("POST", path, probe)).body.revision === revision);
    return JSON.parse(JSON.stringify(crd));
  }

  /** Writes to a few objects under one random schema, and then under a variant of it. */
  async function play(seed, report) {
    const random = createRandom(seed);
    const group = `seed${seed}.example.test`;
    const collection = `/apis/${group}/v1/namespaces/default/widgets`;
    const version = random.chance(0.5) ? { subresources: { status: {} } } : {};
    let [crd, spec] = [];
    // The server refuses some schemas, such as one whose default lacks a required field.
    for (let tries = 0; !crd && tries < 20; tries++) {
      const properties = Object.fromEntries(["a", "b", "c"].map((name) => [name, randomSchema(random, 2)]));
      spec = { type: "object", properties, nullable: random.chance(0.5) };
      crd = await install(group, spec, version, 1);
    }
    for (const phase of [1, 2]) {
      if (phase === 2) crd = (await install(group, flipAtomicity(random, spec), version, 2)) ?? crd;
      for (const name of OBJECTS) {
        const read = await server.send("GET", `${collection}/${name}`);
        let live = read.status === 200 ? read.body : undefined;
        for (let i = 0; i < STEPS_PER_PHASE; i++) {
          const step = randomStep(random, crd, name, live);
          const answer = await server.write(collection, step);
          report(step, answer);
          live = answer.object ?? live;
        }
      }
    }
  }

  test(`${STEPS} random steps from seed ${SEED} agree`, { timeout: 300_000 + 100 * STEPS }, async () => {
    const seen = { object: 0, conflicts: 0, refusal: 0 };
    const disagreements = [];
    const report = (step, answer) => {
      seen[Object.keys(answer)[0]]++;
      const predicted = predict(step);
      if (!isDeepStrictEqual(comparable(predicted), comparable(answer)))
        disagreements.push({ step, answer, predicted });
    };
    const seeds = Array.from({ length: Math.ceil(STEPS / STEPS_PER_SCHEMA) }, (_, i) => SEED + i);
    await pLimit(8).map(seeds, (seed) => play(seed, report));
    if (process.env.MERGE_STEPS) console.log(seen, `${disagreements.length} disagreements`);

    for (const { step, answer, predicted } of disagreements)
      expect(comparable(predicted), JSON.stringify({ step, answer })).toEqual(comparable(answer));
    expect(seen.object).toBeGreaterThan(STEPS / 4);
    expect(Math.min(seen.conflicts, seen.refusal)).toBeGreaterThan(0);
  });

  test("quantities are stored as the server spells them", async () => {
    const amounts = ["1000m", "1024Mi", 0.5, "1.5Gi", "1500M", "2000k", "12e6", 1000, "0.5Ki", "1000Ki", "0"];
    const config = {
      apiVersion: "node.k8s.io/v1",
      kind: "RuntimeClass",
      metadata: { name: "amounts" },
      handler: "h",
    };
    for (const memory of amounts) {
      const step = {
        op: "apply",
        manager: "alpha",
        config: { ...config, overhead: { podFixed: { memory } } },
      };
      const answer = await server.write("/apis/node.k8s.io/v1/runtimeclasses", step);
      expect(predict(step).object.overhead).toEqual(answer.object.overhead);
    }
  });

  const object = (kind, name, more, metadata) => ({
    apiVersion: "v1",
    kind,
    metadata: { name, namespace: "default", ...metadata },
    ...more,
  });
  const template = (env) => ({
    template: {
      spec: {
        containers: [
          {
            name: "web",
            image: "web:1",
            env,
            imagePullPolicy: "Always",
            terminationMessagePath: "/end",
            terminationMessagePolicy: "File",
          },
        ],
        dnsPolicy: "Default",
        restartPolicy: "Always",
        schedulerName: "s",
        securityContext: {},
        terminationGracePeriodSeconds: 1,
      },
    },
  });
  const twins = (...values) =>
    object("PodTemplate", "twins", template(values.map((value) => ({ name: "A", value }))));
  const lastApplied = object("ConfigMap", "migrated", { data: { a: "1", b: "1" } });
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(lastApplied) };
  const secret = (more) => object("Secret", "folded", { type: "Opaque", ...more });

  test.each([
    {
      name: "items that share a key are one leaf",
      plural: "podtemplates",
      steps: [
        ["update", "alpha", twins("1", "2")],
        ["apply", "beta", twins()],
        ["update", "gamma", twins("1", "3")],
        ["apply", "beta", twins("4")],
        ["apply", "beta", twins("4"), true],
        ["update", "alpha", twins("4", "5")],
      ],
    },
    {
      name: "kubectl takes over what client-side apply left unchanged",
      plural: "configmaps",
      steps: [
        ["update", "client", object("ConfigMap", "migrated", { data: { a: "1", b: "2" } }, { annotations })],
        ["apply", "other", { ...lastApplied, data: { a: "3" } }],
        ["apply", "kubectl", { ...lastApplied, data: { a: "3", b: "3" } }],
        ["apply", "kubectl", { ...lastApplied, data: { a: "<3" } }],
      ],
    },
    {
      name: "stringData overwrites data without a conflict",
      plural: "secrets",
      steps: [
        ["apply", "alpha", secret({ data: { a: "YQ==" } })],
        ["apply", "beta", secret({ stringData: { a: "é", b: "b" } })],
        ["apply", "beta", secret({})],
        ["update", "gamma", secret({ stringData: { c: "c" } })],
      ],
    },
    {
      name: "the oldest of many Updates become ancient-changes",
      plural: "configmaps",
      steps: [..."abcdefghijklm"].map((manager, i, all) => {
        const data = Object.fromEntries(all.slice(0, i + 1).map((key) => [key, "1"]));
        return ["update", manager, object("ConfigMap", "ancient", { data })];
      }),
    },
  ])("$name", async ({ plural, steps }) => {
    let live;
    for (const [op, manager, config, force] of steps) {
      const step = { op, manager, config, force, live, time: "2999-01-01T00:00:00Z" };
      const answer = await server.write(`/api/v1/namespaces/default/${plural}`, step);
      expect(answer.refusal).toBeUndefined();
      expect(comparable(predict(step))).toEqual(comparable(answer));
      live = answer.object ?? live;
    }
  });
});
