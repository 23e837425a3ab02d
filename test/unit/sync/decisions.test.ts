import { expect, test } from "vitest";
import { isAutomated } from "../../../lib/argo/application/automation.ts";
import { deletePoliciesOf } from "../../../lib/argo/application/hook-policies.ts";
import { stagesOf } from "../../../lib/dataflow/sync-order.ts";
import { hookName } from "../../../lib/sync/hooks.ts";
import { withLiveValues } from "../../../lib/sync/live-values.ts";
import { retrySeconds } from "../../../lib/sync/operation.ts";
import { decidePrune } from "../../../lib/sync/prune.ts";
import { input, linked, offering, taking, thing } from "../../support/dependencies.ts";
import { application, configMap, deployment, secret } from "../../support/fixtures.ts";

const marked = (name, annotations) => configMap(name, {}, { annotations });
const under = (syncPolicy) => application("shop", {}, { syncPolicy });

test.each([
  { skip: "true", want: false },
  { skip: "false", want: true },
])("with skip-reconcile $skip, automated is $want", ({ skip, want }) => {
  const metadata = { annotations: { "argocd.argoproj.io/skip-reconcile": skip } };
  expect(isAutomated({ ...under({ automated: {} }), metadata })).toBe(want);
});

test("objects go by phase, wave, dependency, kind and name", () => {
  const objects = linked(
    thing("Widget", "widget"),
    deployment(),
    taking(configMap("consumer"), [input("host", ["data.host"])]),
    offering(thing("Db", "db"), [{ name: "host", fieldPath: "status.host" }]),
    secret("secret", {}),
    marked("early", { "argocd.argoproj.io/sync-wave": "-1" }),
    marked("twice", { "helm.sh/hook": "pre-install,post-upgrade", "helm.sh/hook-weight": "5" }),
    marked("test", { "helm.sh/hook": "test" }),
  );
  expect(
    stagesOf(objects).map(
      ({ phase, wave, objects }) =>
        `${phase} ${wave}: ${objects.map(({ manifest }) => manifest.metadata.name)}`,
    ),
  ).toEqual([
    "PreSync 5: twice",
    "Sync -1: early",
    "Sync 0: secret,db,consumer,web,widget",
    "PostSync 5: twice",
  ]);
});

test.each([
  { name: "five times by default", retry: undefined, want: [5, 10, 20, 40, 80, undefined] },
  { name: "never for a manual sync", retry: undefined, manual: {}, want: [undefined] },
  { name: "never with a limit of 0", retry: { limit: 0 }, want: [undefined] },
  {
    name: "as its backoff says",
    retry: { limit: 3, backoff: { duration: "20", factor: 3, maxDuration: "1m30s" } },
    want: [20, 60, 90, undefined],
  },
])("a failed sync is retried $name", ({ retry, manual, want }) => {
  expect(want.map((_, retries) => retrySeconds(under({ retry }), { retries, manual }))).toEqual(want);
});

test.each([
  { option: "", manual: undefined, want: { kind: "deleted", propagation: undefined } },
  { option: "PrunePropagationPolicy=orphan", manual: undefined, want: { propagation: "Orphan" } },
  { option: "Prune=confirm", manual: undefined, want: { kind: "left" } },
  { option: "Prune=confirm", manual: { prune: true }, want: { kind: "deleted" } },
  { option: "Prune=false", manual: { prune: true }, want: { kind: "left" } },
])("pruning with $option and the request $manual", ({ option, manual, want }) => {
  const live = marked("old", { "argocd.argoproj.io/sync-options": option });
  expect(
    decidePrune(under({ automated: { prune: true } }), live, { staying: [configMap("other")], manual }),
  ).toMatchObject(want);
});

test("a hook has Helm's delete policies too, and a generated name fits a label", () => {
  expect(
    deletePoliciesOf(marked("a", { "helm.sh/hook-delete-policy": "hook-failed, before-hook-creation" })),
  ).toEqual(["recreated", "failed"]);
  expect(hookName({ metadata: { generateName: "x".repeat(70) } }, new Uint8Array(5))).toHaveLength(63);
});

test("a live value is found past an injected sidecar", () => {
  const live = deployment({
    pod: {
      containers: [
        { name: "proxy", image: "proxy:1" },
        { name: "web", image: "web:9" },
      ],
    },
  });
  const path = ["spec", "template", "spec", "containers", "0", "image"];
  expect(withLiveValues(deployment(), live, [path])).toEqual(deployment({ image: "web:9" }));
});
