import { expect, test } from "vitest";
import { assembled, claimsOf, planned } from "../../support/assembled.ts";

const oam = (kind, name, spec, metadata = {}) => ({
  apiVersion: "core.oam.dev/v1alpha2",
  kind,
  metadata: { name, ...metadata },
  spec,
});
const component = (name, level, metadata?) =>
  oam("Component", name, { workload: { apiVersion: "v1", kind: "ConfigMap", data: { level } } }, metadata);
const store = (entry = {}) =>
  oam("ApplicationConfiguration", "store", { components: [{ componentName: "used", ...entry }] });
const used = component("used", "info");
const LEVEL = 'spec.workload.data.level: "info" -> "debug"';

test.each([
  {
    name: "a Component that no configuration names",
    old: [store(), used, component("spare", "info")],
    next: [store(), used, component("spare", "debug")],
    want: [`update Component spare ${LEVEL}`],
  },
  {
    name: "a Component in an application without a configuration",
    old: [used],
    next: [component("used", "debug")],
    want: [`update Component used ${LEVEL}`],
  },
  {
    name: "a Component that makes a workload",
    old: [store(), used],
    next: [store(), component("used", "debug")],
    want: [`update Component used ${LEVEL}`, 'update ConfigMap used data.level: "info" -> "debug"'],
  },
  {
    name: "a field that no workload gets",
    old: [store(), component("used", "info", { labels: { team: "a" } })],
    next: [store(), component("used", "info", { labels: { team: "b" } })],
    want: ['update Component used metadata.labels.team: "a" -> "b"'],
  },
  {
    name: "a definition that nothing uses",
    old: [store(), used, oam("WorkloadDefinition", "x", {})],
    next: [store(), used],
    want: ["delete WorkloadDefinition x"],
  },
])("a change to $name is planned", async ({ old, next, want }) => {
  expect(await planned(assembled(...old), assembled(...next))).toEqual(want);
});

test("only the expansion is printed, applied and guarded", () => {
  const render = assembled(store(), used, component("spare", "info"));
  expect(render.revealed.map(({ manifest }) => manifest.kind)).toEqual(["ConfigMap"]);
  expect(Object.keys(claimsOf(render))).toEqual(["used"]);
  expect(render.warnings).toEqual([]);
  expect(assembled(used).warnings[0].message).toMatch(/^Component shop\/used makes no objects/);
});

test("a Secret inside OAM changes by key, and its values are neither stored nor shown", async () => {
  const workload = (pin) => ({ apiVersion: "v1", kind: "Secret", stringData: { pin } });
  const render = (pin) =>
    assembled(
      store({
        parameterValues: [{ name: "pin", value: `P${pin}` }],
        traits: [{ trait: { ...workload(`T${pin}`), metadata: { name: "extra" } } }],
      }),
      oam("Component", "used", {
        workload: workload("Qz0"),
        parameters: [{ name: "pin", fieldPaths: ["stringData.pin"] }],
      }),
      oam("Component", "spare", { workload: workload(`S${pin}`) }),
      oam("Component", "typo", { workload: { ...workload(""), stringData: { [`pin:${pin}`]: null } } }),
    );
  const lines = await planned(render("Qz1"), render("Qz2"));
  expect(lines).toEqual([
    'update ApplicationConfiguration store spec.components[0 componentName="used"].parameterValues[0 name="pin"].value: (secret, changed)',
    'update ApplicationConfiguration store spec.components[0 componentName="used"].traits[0].trait.stringData.pin: (secret, changed)',
    "update Component spare spec.workload.stringData.pin: (secret, changed)",
    "update Component typo spec.workload.stringData: (secret, changed)",
    "update Secret extra data.pin: (secret, changed)",
    "update Secret used data.pin: (secret, changed)",
  ]);
  expect(JSON.stringify(render("Qz1").objects)).not.toContain("Qz");
});
