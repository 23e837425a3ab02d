import { isDeepStrictEqual } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { diffOne } from "../support/diff.ts";
import { connect } from "../support/merge-server.ts";
import { eventually } from "../support/processes.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";
import { BUILTIN_CASES } from "../support/update-cases/built-in.ts";
import { STORAGE_CLASSES } from "../support/update-cases/storage.ts";
import { RULED_CRD, TRANSITION_CASES } from "../support/update-cases/transitions.ts";

const kindOf = createCatalog([RULED_CRD]);

function pathOf(manifest) {
  const { apiVersion, metadata } = manifest;
  const { plural, namespaced } = kindOf(manifest);
  const root = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}`;
  return `${root}${namespaced ? "/namespaces/default" : ""}/${plural}/${metadata.name}`;
}

function named(manifest, name) {
  if (manifest.kind !== RULED_CRD.kind) return { ...manifest, metadata: { ...manifest.metadata, name } };
  const group = `${name}.test`;
  return { ...manifest, metadata: { name: `gadgets.${group}` }, spec: { ...manifest.spec, group } };
}

function contentOf({
  status,
  metadata: { resourceVersion, generation, managedFields, ...metadata },
  ...rest
}) {
  return { ...rest, metadata };
}

describeWith(...KUBERNETES)("the diff, against a real API server", () => {
  let kube;
  let server;
  const apply = (manifest, query = "") =>
    server.send("PATCH", `${pathOf(manifest)}?fieldManager=test${query}`, manifest);
  const read = async (manifest) => (await server.send("GET", pathOf(manifest))).body;

  async function create(manifest) {
    const { status, body } = await apply(manifest);
    expect(status, body.message).toBe(201);
    if (manifest.kind !== RULED_CRD.kind) return;
    const isEstablished = ({ type, status }) => type === "Established" && status === "True";
    await eventually("the CRD", async () => (await read(manifest)).status.conditions?.some(isEstablished));
  }

  async function verdictOn(live, next, asAnother) {
    const { status, body } = await apply(next);
    if (status === 200)
      return { verdict: isDeepStrictEqual(contentOf(live), contentOf(body)) ? "same" : "update" };
    const created = await apply(asAnother, "&dryRun=All");
    return { verdict: created.status === 201 ? "replace" : "invalid", message: body.message };
  }

  beforeAll(async () => {
    kube = await useKubernetes();
    server = connect(kube);
    for (const manifest of [RULED_CRD, ...STORAGE_CLASSES]) await create(manifest);
  });
  afterAll(async () => {
    server?.close();
  });

  const cases = [...BUILTIN_CASES, ...TRANSITION_CASES].map((row, i) => ({ ...row, id: `case-${i}` }));

  test.each(cases)("$name: $want", async ({ id, want, status, ...row }) => {
    const [old, next] = [named(row.old, id), named(row.next, id)];
    await create(old);
    if (status) {
      const written = await server.send("PUT", `${pathOf(old)}/status`, { ...(await read(old)), status });
      expect(written.status, written.body.message).toBe(200);
    }
    const live = await read(old);
    const { verdict, message } = await verdictOn(live, next, named(row.next, `${id}-anew`));

    const liveOf = ({ kind, metadata }) =>
      kind === old.kind ? live : STORAGE_CLASSES.find((known) => known.metadata.name === metadata.name);
    const predict = (options) =>
      diffOne(old, next, { crd: RULED_CRD, ...options }).then(
        ({ action }) => action,
        (error) => (error.kind === "invalid-input" ? "invalid" : error),
      );
    const withLive = await predict({ liveOf });
    const fromGit = status ? withLive : await predict({});
    expect(`server ${verdict}, live ${withLive}, Git ${fromGit}`, message).toBe(
      `server ${want}, live ${want}, Git ${want}`,
    );
  });
});
