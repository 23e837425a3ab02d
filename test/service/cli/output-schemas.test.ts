import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { outputSchemas } from "../../../scripts/output-schemas.ts";
import { offers, takes } from "../../support/dependencies.ts";
import { configMap, deployment, secret, stream } from "../../support/fixtures.ts";
import { AUTOMATED, app, chart, startPlanning } from "../../support/plan.ts";
import { describeWith } from "../../support/programs.ts";

const textOf = (command) => readFileSync(`docs/${command}.schema.json`, "utf8");

/** With `isClosed`, a field that the schema does not name is an error. */
function errorsIn(output, command, { isClosed = false } = {}) {
  const schema = JSON.parse(textOf(command), (_, value) =>
    isClosed && value?.type === "object" && value.properties
      ? { ...value, additionalProperties: false }
      : value,
  );
  const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
  return validate(output) ? [] : validate.errors.map((error) => `${error.instancePath} ${error.message}`);
}

test("the published schemas are those of the types; `npm run output-schemas` writes them anew", () => {
  const schemas = Object.entries(outputSchemas());
  expect(schemas).toHaveLength(2);
  for (const [file, text] of schemas) expect(readFileSync(file, "utf8")).toBe(text);
});

const FIELDS_OF_FIRST_RELEASE = {
  Plan: "base head applications summary massDeletion unread notes",
  "Plan.summary": "create update replace may-replace delete same destructive failed",
  ApplicationPlan:
    "kind namespace name outcome message untouched cluster lifecycle resources unchanged hooks drift restsOn notes unsatisfied",
  Resource:
    "apiVersion kind namespace name action changes file hook replacement removal dataAtRisk movedFrom unstable sensitive warnings",
  Change: "path steps type old new oldIndex newIndex secret waitsFor lines forces",
  ForcedReplacement: "action reason",
  Replacement: "sync remedy",
  Removal: "fate reason",
  PlannedDrift: "object path git live by",
  Unsatisfied: "state reason output from to",
  "Unsatisfied.from": "apiVersion kind name fieldPath",
  "Unsatisfied.to": "apiVersion kind name fieldPaths",
};

test.each(Object.entries(FIELDS_OF_FIRST_RELEASE))(
  "%s keeps the fields of release 0.1.0",
  (place, fields) => {
    const schema = JSON.parse(textOf("plan"));
    const [type, field] = place.split(".");
    const { properties } = type === "Plan" ? schema : schema.definitions[type];
    expect(Object.keys(field ? properties[field].properties : properties)).toEqual(
      expect.arrayContaining(fields.split(" ")),
    );
  },
);

const named = (name, more) => deployment({ ...more, metadata: { name } });
const service = (clusterIP) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "cache" },
  spec: { clusterIP, ports: [{ port: 80 }] },
});
const CLAIM = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};
const READS = { container: { envFrom: [{ configMapRef: { name: "settings" } }] } };

const BEFORE = [
  named("web", { image: "web:1" }),
  named("reader", READS),
  configMap("settings", { text: "a\nb\nc\n", json: '{"a":1,"b":[1,2]}' }),
  secret("db", { stringData: { password: "hunter2hunter2" } }),
  service("10.96.0.12"),
  CLAIM,
];
const AFTER = [
  named("web", { image: "web:2", container: { securityContext: { privileged: true } } }),
  named("reader", READS),
  configMap("settings", { text: "a\nB\nc\n", json: '{"a":2,"b":[1,2]}' }),
  secret("db", { stringData: { password: "swordfishswordfish" } }),
  service("None"),
];

describeWith("helm")("a real plan", () => {
  test("is valid, and has no field that the schema does not name", async () => {
    const conditional = `{{ if .Capabilities.APIVersions.Has "a.test/v1" }}\n${stream(configMap("a", { size: "{{ .Values.size }}" }))}\n{{ end }}`;
    const { plan } = await startPlanning({
      "apps.yaml": stream(app("shop", AUTOMATED), app("broken"), app("charted"), app("linked"), app("idle")),
      "shop/all.yaml": stream(...BEFORE),
      "broken/a.yaml": configMap("broken"),
      "linked/a.yaml": configMap("source", {}, { annotations: offers("host", "status.host") }),
      "idle/a.yaml": configMap("idle"),
      ...chart("charted", `${stream(configMap("kept"))}\n---\n${conditional}`, "size: small"),
    });
    const { plan: printed } = await plan({
      "shop/all.yaml": stream(...AFTER),
      "broken/a.yaml": "kind: [",
      "linked/b.yaml": configMap("consumer", {}, { annotations: takes("host", ["data.host"]) }),
      "charted/values.yaml": "size: large",
      "stray.yaml": configMap("stray"),
    });
    const text = JSON.stringify(printed);
    for (const part of [
      '"outcome":"failed"',
      '"secret":true',
      '"conditional":[{',
      '"unsatisfied":[{',
      '"lines":["',
      '"forces":{',
      '"removal":{',
      '"embedded":{',
      '"findings":[{',
      '"type":"image"',
      '"type":"restart"',
      '"type":"no-restart"',
    ])
      expect(text).toContain(part);
    expect(errorsIn(printed, "plan", { isClosed: true })).toEqual([]);
  });
});

test("a real diff is valid, and has no field that the schema does not name", async () => {
  const { folder, driftgate } = await startPlanning({ "old.yaml": stream(...BEFORE) });
  writeFileSync(join(folder, "new.yaml"), stream(...AFTER));
  const printed = JSON.parse((await driftgate(["diff", "old.yaml", "new.yaml", "-o", "json"])).stdout);
  expect(printed.resources).toHaveLength(BEFORE.length);
  expect(printed.findings.map(({ code }) => code)).toContain("privileged");
  expect(errorsIn(printed, "diff", { isClosed: true })).toEqual([]);
});

const RESOURCE = { apiVersion: "v1", kind: "A", namespace: "", name: "a", action: "create", changes: [] };
const FINDING = { code: "data-loss", severity: "error", object: RESOURCE, message: "a", remedy: "b" };

test("the fields and codes of a later release are valid", () => {
  const later = {
    resources: [{ ...RESOURCE, later: 1 }],
    findings: [{ ...FINDING, code: "later" }],
    later: 1,
  };
  expect(errorsIn(later, "diff")).toEqual([]);
});

test.each([
  [{}, " must have required property 'resources'"],
  [
    { resources: [{ ...RESOURCE, action: "make" }] },
    "/resources/0/action must be equal to one of the allowed values",
  ],
  [{ resources: [], findings: [{ ...FINDING, remedy: 1 }] }, "/findings/0/remedy must be string"],
])("what is no diff is invalid: %j", (output, error) => {
  expect(errorsIn(output, "diff")).toEqual([error]);
});
