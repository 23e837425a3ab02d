import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { checkValidity } from "../../lib/apply/validation/validity.ts";
import { attempt, Failure } from "../../lib/base/failure.ts";
import { formatPath, valueAt, writePath } from "../../lib/base/field-path.ts";
import { createCatalog, typeName } from "../../lib/kube/catalog.ts";
import { apisOfRelease, isBuiltinGroup, releaseOf } from "../../lib/kube/releases.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { EXAMPLES, pathsIn } from "../support/refusal-cases/all.ts";
import { LIMITED_CRD } from "../support/refusal-cases/custom.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const kindOf = createCatalog([LIMITED_CRD]);

const TEXTS = [
  "",
  " ",
  "a",
  "A",
  "a.b",
  "a_b",
  "a-",
  "1a",
  "a:b",
  "*",
  "/a",
  "1",
  "0%",
  "None",
  "Always",
  "Exists",
];
const NUMBERS = [-1, 0, 1, 2, 1000, 70000];

/** Values of the same type that are likely to lie on the edge of some rule. */
function othersLike(value) {
  if (typeof value === "string") return [null, ...TEXTS];
  if (typeof value === "number") return [null, ...NUMBERS];
  if (typeof value === "boolean") return [null, !value];
  return Array.isArray(value) ? [null, [], [...value, ...value]] : [null, {}];
}

describeWith(...KUBERNETES)("validation, against a real API server", () => {
  let server;
  beforeAll(async () => {
    server = connect(await useKubernetes());
    await server.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", LIMITED_CRD);
    const list = () => server.send("GET", "/apis/example.test/v1/gadgets").catch(() => undefined);
    await eventually("the CRD", async () => (await list())?.status === 200);
  });
  afterAll(() => server?.close());

  /** Leaves nothing behind. A Service is really created, since a dry run does not check its node ports. */
  async function create(manifest) {
    const { plural, namespaced } = kindOf(manifest);
    const root = `${manifest.apiVersion === "v1" ? "/api" : "/apis"}/${manifest.apiVersion}`;
    const path = `${root}${namespaced ? "/namespaces/default" : ""}/${plural}`;
    const reply = await server.send(
      "POST",
      manifest.kind === "Service" ? path : `${path}?dryRun=All`,
      manifest,
    );
    if (manifest.kind === "Service" && reply.status === 201)
      await server.send("DELETE", `${path}/${reply.body.metadata.name}`);
    return reply;
  }

  test("the APIs that driftgate expects of this release are those that it serves", async () => {
    const get = async (path) => (await server.send("GET", path)).body;
    const groups = (await get("/apis")).groups.filter(({ name }) => isBuiltinGroup(name));
    const served = [];
    for (const apiVersion of [
      "v1",
      ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)),
    ]) {
      const { resources } = await get(`${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}`);
      for (const { kind, verbs } of resources)
        if (verbs.includes("list")) served.push(`${apiVersion}/${kind}`);
    }
    const expected = apisOfRelease(releaseOf((await get("/version")).gitVersion));
    expect(expected.map(typeName).sort()).toEqual(served.sort());
  });

  test.each(EXAMPLES)("$name is refused, and its near miss is not", async ({ refused, accepted }) => {
    const { status, body } = await create(accepted);
    expect(status, body.message).toBe(201);
    expect((await create(refused)).body.reason).toBe("Invalid");
  });

  test("driftgate refuses no variation of a valid manifest that the server accepts", async () => {
    const variations = EXAMPLES.flatMap(({ accepted }) =>
      pathsIn(accepted)
        // A null item is refused for every kind, since no list can be merged with one.
        .flatMap((path) => othersLike(valueAt(accepted, path)).map((value) => ({ accepted, path, value })))
        .filter(({ path, value }) => value !== null || typeof path.at(-1) !== "number"),
    );
    const distinct = new Map(
      variations.map((each) => [
        `${each.accepted.kind} ${formatPath(each.path)} ${JSON.stringify([valueAt(each.accepted, each.path.slice(0, -1)), each.value]).slice(0, 300)}`,
        each,
      ]),
    );
    const refused = [...distinct.values()].flatMap(({ accepted, path, value }) => {
      const manifest = writePath(accepted, path, value);
      const result = attempt(() => checkValidity(manifest, kindOf(manifest), [], "client-side"));
      return result instanceof Failure
        ? { manifest, why: `${JSON.stringify(value)}: ${result.message}` }
        : [];
    });
    const count = Math.min(refused.length, Number(process.env.RUNS ?? 500));
    const [chosen] = fc.sample(fc.shuffledSubarray(refused, { minLength: count, maxLength: count }), {
      seed: Number(process.env.SEED ?? 1),
      numRuns: 1,
    });
    const falsely = [];
    for (const { manifest, why } of chosen)
      if ((await create(manifest)).status === 201) falsely.push(`${manifest.kind} ${why}`);
    expect(refused.length).toBeGreaterThan(1000);
    expect(falsely, `of ${chosen.length}`).toEqual([]);
  });
});
