import { describe, expect, test } from "vitest";
import { unknown } from "../../../lib/apply/difference/unknown.ts";
import { checkValidity } from "../../../lib/apply/validation/validity.ts";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { parsePath, pathsOverlap, writePath } from "../../../lib/base/field-path.ts";
import { createCatalog } from "../../../lib/kube/catalog.ts";
import { diffOne } from "../../support/diff.ts";
import { EXAMPLES, pathsIn } from "../../support/refusal-cases/all.ts";
import { LIMITED_CRD } from "../../support/refusal-cases/custom.ts";
import { edited, object } from "../../support/refusal-cases/example.ts";
import { CONFIG_MAP, SERVICE } from "../../support/refusal-cases/others.ts";
import { DEPLOYMENT, TEMPLATE } from "../../support/refusal-cases/pods.ts";

const kindOf = createCatalog([LIMITED_CRD]);
const CONTAINER = "spec.template.spec.containers[0]";

const check = (manifest, { method = "client-side", ...existing } = {}, unknownPaths = []) =>
  attempt(() => checkValidity(manifest, kindOf(manifest), unknownPaths, method, existing));

function verdictOn(manifest, write) {
  const result = check(manifest, write);
  if (result instanceof Failure) return "refused";
  return result.length > 0 ? "doubted" : "accepted";
}

test.each(EXAMPLES)("$name is refused, and its near miss is not", ({ refused, accepted, field }) => {
  const failure = check(refused);
  expect(failure).toMatchObject({ code: "invalid-object" });
  const [named] = /^(?:[^ "]|"[^"]*")+/.exec(failure.message);
  expect(pathsOverlap(parsePath(named), parsePath(field)), failure.message).toBe(true);
  expect(check(accepted).filter((warning) => !warning.includes("is not in the schema"))).toEqual([]);
});

test("no unknown value makes a valid manifest invalid, wherever it stands", () => {
  const refusals = EXAMPLES.flatMap(({ accepted }) =>
    pathsIn(accepted).flatMap((path) =>
      [
        check(writePath(accepted, path, unknown("the database is ready"))),
        check(writePath(accepted, path, "(differs on every render)"), {}, [path.map(String)]),
      ].flatMap((result) => (result instanceof Failure ? `${path}: ${result.message}` : [])),
    ),
  );
  expect([...new Set(refusals)]).toEqual([]);
});

test("an unknown value does not hide a fault beside it", () => {
  const manifest = edited(DEPLOYMENT, { [`${CONTAINER}.imagePullPolicy`]: "always" });
  const result = check(writePath(manifest, parsePath(`${CONTAINER}.image`), unknown("it is built")));
  expect(result.message).toBe(`${CONTAINER}.imagePullPolicy must be Always, IfNotPresent or Never`);
});

describe("what a write meets decides between a refusal and a warning", () => {
  const mount = [{ name: "certs", mountPath: "/certs" }];
  const mounting = edited(DEPLOYMENT, { [`${CONTAINER}.volumeMounts`]: mount });
  const newImage = edited(mounting, { [`${CONTAINER}.image`]: "web:2" });
  const partial = object("apps/v1", "Deployment", { spec: { replicas: 3 } });
  const twice = edited(DEPLOYMENT, { "spec.template.spec.volumes": [{ name: "a" }, { name: "a" }] });
  const repeatedEnv = edited(DEPLOYMENT, { [`${CONTAINER}.env`]: [{ name: "A" }, { name: "A" }] });
  const nodePort = edited(SERVICE, { "spec.type": "NodePort", "spec.ports[0].nodePort": 30080 });
  const retyped = edited(nodePort, { "spec.type": "ClusterIP" });
  const pod = edited(object("v1", "Pod", { spec: TEMPLATE.spec }), {
    "spec.containers[0].volumeMounts": mount,
  });
  const inject = { "metadata.annotations": { "example.com/inject": "true" } };
  const inputs = { "metadata.annotations": { "driftgate.io/data-inputs": "[]" } };
  const serverSide = { method: "server-side" };

  // biome-ignore format: one case to a line
  test.each([
    ["a new fault in an update", mounting, { old: DEPLOYMENT }, "refused"],
    ["a fault that the applied manifest has too", newImage, { old: mounting }, "doubted"],
    ["the same, where the cluster never got the object", newImage, { old: mounting, live: null }, "refused"],
    ["a part of an object, created client-side", partial, {}, "refused"],
    ["a part of an object, applied server-side", partial, serverSide, "doubted"],
    ["a part of an object that exists", partial, { live: DEPLOYMENT }, "doubted"],
    ["a part of an object in kube-system", edited(partial, { "metadata.namespace": "kube-system" }), {}, "doubted"],
    ["a part of an object that is known to be absent", partial, { ...serverSide, live: null }, "refused"],
    ["a part of an object that it replaces", partial, { method: "replace", live: DEPLOYMENT }, "refused"],
    ["a whole object that is cut down to a part", partial, { ...serverSide, old: DEPLOYMENT }, "refused"],
    ["a wrong value in a part", edited(partial, { "spec.replicas": -1 }), serverSide, "refused"],
    ["a whole object that lacks a volume, applied server-side", mounting, serverSide, "refused"],
    ["a mount whose volume a data input may append", edited(mounting, inputs), { old: edited(DEPLOYMENT, inputs) }, "doubted"],
    ["a repeated volume in a client-side patch", twice, { old: DEPLOYMENT }, "doubted"],
    ["a repeated variable, applied client-side", repeatedEnv, {}, "accepted"],
    ["a repeated variable, applied server-side", repeatedEnv, serverSide, "refused"],
    ["a node port left over from the Service's former type", retyped, { old: nodePort }, "accepted"],
    ["a node port outside the default range", edited(nodePort, { "spec.ports[0].nodePort": 8080 }), {}, "doubted"],
    ["a Service's name that starts with a digit", edited(SERVICE, { "metadata.name": "1st" }), {}, "doubted"],
    ["a Pod that asks for injection and lacks a volume", edited(pod, inject), {}, "doubted"],
    ["a template that does the same", edited(mounting, inject), {}, "refused"],
    ["a malformed namespace", edited(CONFIG_MAP, { "metadata.namespace": "My_Shop" }), {}, "refused"],
    ["a free name in a kind that nothing defines", edited(object("example.com/v1", "User", {}), { "metadata.name": "A:b" }), {}, "doubted"],
  ])("%s", (_, manifest, write, want) => expect(verdictOn(manifest, write)).toBe(want));
});

test("a refusal for a missing field names the misspelt one too", () => {
  const manifest = edited(DEPLOYMENT, { [CONTAINER]: { name: "web", imgae: "web:1" } });
  expect(check(manifest).message).toBe(
    `${CONTAINER}.image is required; ${CONTAINER}.imgae is not in the schema`,
  );
});

test("a message quotes no value, which a Secret may hold too", () => {
  const messages = EXAMPLES.flatMap(({ accepted }) =>
    pathsIn(accepted).map((path) => {
      const result = check(writePath(accepted, path, "hunter2 !"));
      return result instanceof Failure ? result.message : result.join();
    }),
  );
  expect(messages.filter((message) => message.includes("hunter2"))).toEqual([]);
  expect(messages.filter(Boolean).length).toBeGreaterThan(1000);
});

test("a diff refuses a create and an update, and names the file, the object and the field", async () => {
  const next = edited(DEPLOYMENT, { "spec.template.metadata.labels.app": "site" });
  for (const old of [undefined, DEPLOYMENT]) {
    await expect(diffOne(old, next)).rejects.toMatchObject({
      code: "invalid-object",
      message:
        "app.yaml: Deployment default/example: spec.template.metadata.labels.app does not match the selector",
    });
  }
});
