import { afterAll, beforeAll, expect, test } from "vitest";
import { cactus, crdOf, NARROWINGS, version } from "../support/crds.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

// test/unit/plan/checks/crds.test.ts holds the check to these same cases.
describeWith(...KUBERNETES)("a CRD's breaking changes, against a real API server", () => {
  let server;
  beforeAll(async () => {
    server = connect(await useKubernetes());
  });
  afterAll(() => server?.close());

  let kinds = 0;
  /** Installs a CRD with this schema. Gives a test for whether the server takes a `spec` with all its fields. */
  async function install(schema) {
    const [plural, kind] = [`cacti${++kinds}`, `Cactus${kinds}`];
    const crd = crdOf([version("v1", schema)], plural, kind);
    const created = await server.send("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd);
    expect(created.status, created.body.message).toBe(201);
    const path = `/apis/garden.test/v1/namespaces/default/${plural}`;
    await eventually(
      "the CRD",
      async () => (await server.send("GET", path).catch(() => undefined))?.status === 200,
    );
    return async (spec) => {
      const object = { ...cactus(spec), kind, metadata: { name: "spike" } };
      return (await server.send("POST", `${path}?dryRun=All&fieldValidation=Strict`, object)).status === 201;
    };
  }

  test.each(NARROWINGS)("$name", async ({ old, next, fits, harmed }) => {
    const [before, after] = await Promise.all([install(old), install(next)]);
    expect(await Promise.all([before(fits), before(harmed), after(fits), after(harmed)])).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });
});
