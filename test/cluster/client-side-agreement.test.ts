import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { afterAll, beforeAll, expect, test } from "vitest";
import { predictWrite } from "../../lib/apply/predict/predict.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { withoutAllocated } from "../../lib/kube/normalise/allocated.ts";
import { asStored } from "../../lib/kube/normalise/stored.ts";
import { LAST_APPLIED, withoutLastApplied } from "../../lib/secrets/secret.ts";
import { blend, builtinKinds } from "../support/client-side-random.ts";
import { widgetCrd } from "../support/merge.ts";
import { createRandom, randomSchema, randomValue } from "../support/merge-random.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const STEPS = Number(process.env.APPLY_STEPS ?? 250);
const SEED = Number(process.env.APPLY_SEED ?? 1);
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/** One kubectl applies a round: one step of each object of a batch. */
const OBJECTS_PER_BATCH = 50;
const ROUNDS = 5;
const WIDGETS_PER_BATCH = 14;

describeWith(...KUBERNETES)("client-side apply, against kubectl and a real API server", () => {
  let kube;
  let server;
  beforeAll(async () => {
    kube = await useKubernetes();
    server = connect(kube);
  });
  afterAll(() => server?.close());

  /** Tries random schemas until the server accepts one. */
  async function installWidgets(random, group) {
    const properties = Object.fromEntries(["a", "b", "c"].map((name) => [name, randomSchema(random, 2)]));
    const spec = { type: "object", properties };
    const crd = widgetCrd(group, { spec });
    if (!(await server.write(CRDS, { op: "apply", config: crd, manager: "test" })).object)
      return installWidgets(random, group);
    const isListed = async () => (await server.send("GET", `/apis/${group}/v1`)).body.resources?.length;
    await eventually(group, isListed);
    return { crd, fields: () => ({ spec: randomValue(random, spec) }) };
  }

  async function createObjects(seed) {
    const random = createRandom(seed);
    const { kinds, metadata } = builtinKinds(random);
    const widgets = await installWidgets(random, `seed${seed}.example.test`);
    const kindOf = createCatalog([widgets.crd]);
    const types = Object.keys(kinds);
    return Array.from({ length: OBJECTS_PER_BATCH }, (_, i) => {
      const type = i < WIDGETS_PER_BATCH ? `${widgets.crd.spec.group}/v1/Widget` : types[i % types.length];
      const [, apiVersion, kindName] = /^(.*)\/(\w+)$/.exec(type);
      const name = `seed${seed}-object${i}-x`;
      const kind = kindOf({ apiVersion, kind: kindName });
      const fields = kinds[type] ?? widgets.fields;
      return {
        name,
        kind,
        random,
        path: `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/namespaces/default/${kind.plural}/${name}`,
        draw: () => ({
          apiVersion,
          kind: kindName,
          metadata: { name, namespace: "default", ...metadata() },
          ...fields(),
        }),
      };
    });
  }

  async function read({ path }) {
    const { status, body } = await server.send("GET", path);
    return status === 200 ? body : null;
  }

  /** Another writer's edit. It keeps the last-applied annotation nearly always, and the server may refuse it. */
  function editOf({ random, draw }, live) {
    const { metadata, ...fields } = blend(random, live, draw());
    const kept = random.chance(0.95) && { [LAST_APPLIED]: live.metadata.annotations?.[LAST_APPLIED] };
    const { labels, finalizers } = metadata;
    const annotations = { ...metadata.annotations, [LAST_APPLIED]: undefined, ...kept };
    return { ...fields, metadata: { ...live.metadata, labels, finalizers, annotations } };
  }

  /** As Argo CD calls it, kubectl refuses no unknown field. It reads the whole OpenAPI document anew for each object. */
  async function applyAll(steps, { readsOpenApi }) {
    const input = steps.map(({ manifest }) => JSON.stringify(manifest)).join("\n");
    const { stdout, stderr } = await kube.kubectl(
      ["apply", "--validate=false", `--openapi-patch=${readsOpenApi}`, "-f-"],
      { input },
    );
    const verdicts = new Map(
      [...stdout.matchAll(/\/(\S+) (\w+)$/gm)].map(([, name, verdict]) => [name, verdict]),
    );
    for (const step of steps)
      Object.assign(step, { verdict: verdicts.get(step.object.name) ?? "refused", stderr });
  }

  async function play(seed, report) {
    const objects = await createObjects(seed);
    const each = (items, work) => pLimit(4).map(items, work);
    for (let round = 0; round < ROUNDS; round++) {
      const steps = objects.map((object) => {
        const { random, draw, last, live } = object;
        const changed = last && (random.chance(0.1) ? last : blend(random, last, draw()));
        return {
          object,
          manifest: changed ?? draw(),
          edit: live && random.chance(0.5) && editOf(object, live),
        };
      });
      await each(steps, async (step) => {
        if (step.edit) await server.send("PUT", step.object.path, step.edit);
        step.live = await read(step.object);
      });
      const sampled = steps.filter((_, i) => round > 0 && i === (seed * 7 + round * 11) % steps.length);
      if (sampled.length > 0) await applyAll(sampled, { readsOpenApi: true });
      await applyAll(
        steps.filter((step) => !sampled.includes(step)),
        { readsOpenApi: false },
      );
      await each(steps, async (step) => {
        const { object, manifest, verdict, edit } = step;
        const result = await read(object);
        // Where only a creation came before, the prediction from the two manifests alone must hold too.
        await report({ ...step, result, earlier: edit ? undefined : object.creator });
        Object.assign(object, { live: result, creator: verdict === "created" ? manifest : undefined });
        if (verdict !== "refused") object.last = manifest;
      });
    }
  }

  /** Validation is not what this test is about, so a refusal also counts if the server refuses the predicted object. */
  async function refusesToo({ object, live, stderr }, { after }) {
    const { uid, resourceVersion } = live?.metadata ?? {};
    const { status, body } = live
      ? await server.send("PUT", `${object.path}?dryRun=All`, {
          ...after,
          metadata: { ...after.metadata, uid, resourceVersion },
        })
      : await server.send("POST", `${object.path.replace(/\/[^/]+$/, "")}?dryRun=All`, after);
    return status === 422 && body.details.causes.some(({ message }) => stderr.includes(message));
  }

  const OUTCOMES = { created: "created", configured: "updated", unchanged: "unsent", refused: "refused" };

  async function disagreementIn(step, known) {
    const { object, manifest, verdict, result } = step;
    const { kind } = object;
    const predicted = await predictWrite({ manifest, kind, method: "client-side", force: false, ...known });
    const { outcome, after } = predicted;
    if (verdict === "refused" && (outcome === "refused" || (await refusesToo(step, predicted))))
      return undefined;
    const stored = result && asStored({ ...result, metadata: withoutLastApplied(result.metadata) }, kind);
    const real = { outcome: OUTCOMES[verdict], after: stored && withoutAllocated(stored, after, kind) };
    return isDeepStrictEqual({ outcome, after }, real) ? undefined : { step, real, predicted };
  }

  test(`${STEPS} random steps from seed ${SEED} agree`, { timeout: 300_000 + 500 * STEPS }, async () => {
    const seen = { created: 0, configured: 0, unchanged: 0, refused: 0, withoutLive: 0 };
    const disagreements = [];
    async function report(step) {
      const { verdict, live, earlier, object } = step;
      seen[verdict]++;
      if (earlier) seen.withoutLive++;
      const modelled = { earlier: { manifest: earlier, kind: object.kind, method: "client-side" } };
      const found =
        (await disagreementIn(step, { live })) ?? (earlier && (await disagreementIn(step, modelled)));
      if (found) disagreements.push(found);
    }
    for (let batch = 0; batch * OBJECTS_PER_BATCH * ROUNDS < STEPS; batch++) await play(SEED + batch, report);
    if (process.env.APPLY_STEPS) console.log(seen, `${disagreements.length} disagreements`);

    for (const { step, real, predicted } of disagreements) {
      const { manifest, live } = step;
      expect(
        { outcome: predicted.outcome, after: predicted.after },
        JSON.stringify({ manifest, live }),
      ).toEqual(real);
    }
    expect(seen.configured).toBeGreaterThan(STEPS / 2);
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
  });
});
