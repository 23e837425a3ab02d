import { describe, expect, test } from "vitest";
import { unknown } from "../../../../lib/apply/difference/unknown.ts";
import { parseInstallation } from "../../../../lib/argo/installation/installation.ts";
import { createCatalog } from "../../../../lib/kube/catalog.ts";
import { isInScope } from "../../../../lib/kube/scope.ts";
import { checkAdmissionPolicies } from "../../../../lib/plan/checks/admission-policy/admission-policy.ts";
import { marksOn } from "../../../../lib/plan/checks/cluster/marks.ts";
import {
  binding,
  namespace,
  object,
  policy,
  rule,
  WIDGET_CRD,
  widget,
} from "../../../support/admission-policies/objects.ts";
import { assessed } from "../../../support/checks.ts";
import { application, configMap, deployment, secret } from "../../../support/fixtures.ts";

const anchor = configMap("anchor", {}, { namespace: "shop" });
const few = (max = 2) =>
  policy("deployments", { expression: `object.spec.replicas <= ${max}`, message: "too many" });
const WARN = binding({ validationActions: ["Warn"] });
const named = (name, fields = {}) => deployment({ ...fields, metadata: { name } });
const annotated = (annotations, fields = {}) => deployment({ ...fields, metadata: { annotations } });

/** Each side is the platform's objects and the shop's. */
async function between([platform, shop], [nextPlatform, nextShop], options) {
  const side = (policies, objects) => ({
    platform: [namespace("other"), ...policies],
    shop: [anchor, ...objects],
  });
  const { brief } = await assessed(side(platform, shop), side(nextPlatform, nextShop), options);
  return brief("admission-policy", "not-evaluated");
}
const under = (platform, old, next, options) => between([platform, old], [platform, next], options);
const severities = (lines) => lines.map((line) => line.split(" ")[0]);

describe("a changed object", () => {
  test.each([
    [["Deny"], "error Deployment shop/web: is refused by the admission policy limits: too many"],
    [
      ["Warn", "Audit"],
      "warning Deployment shop/web: is warned about by the admission policy limits: too many",
    ],
    [
      ["Audit"],
      "info Deployment shop/web: is audited as a violation by the admission policy limits: too many",
    ],
  ])("under %s", async (validationActions, line) => {
    expect(await under([few(), binding({ validationActions })], [], [deployment()])).toEqual([line]);
  });

  test("meets nothing in a policy without a binding, or in one that the change removes", async () => {
    expect(await under([few()], [], [deployment()])).toEqual([]);
    expect(await between([[few(), binding()], []], [[binding()], [deployment()]])).toEqual([]);
  });

  test("has one finding for a policy with several bindings and validations", async () => {
    const platform = [policy("*", ["1 == 2", "2 == 3"]), WARN, binding({ policyName: "limits" }, "strict")];
    expect(await under(platform, [], [deployment()])).toEqual([
      "error Deployment shop/web: is refused by the admission policy limits: failed expression: 1 == 2; failed expression: 2 == 3",
    ]);
  });

  test("that broke the policy before is refused again, but not warned about again", async () => {
    const change = [[deployment()], [deployment({ image: "web:2" })]];
    expect(severities(await under([few(), binding()], ...change))).toEqual(["error"]);
    expect(await under([few(), WARN], ...change)).toEqual([]);
    expect(severities(await under([few(), WARN], [deployment({ replicas: 2 })], change[1]))).toEqual([
      "warning",
    ]);
  });

  test.each([
    [[], "which this change adds"],
    [[few(5), binding()], "which this change edits"],
    [[few()], "whose binding this change adds"],
  ])("is told that the policy arrives with it", async (before, clause) => {
    expect(await between([before, []], [[few(), binding()], [deployment()]])).toEqual([
      `error Deployment shop/web: is refused by the admission policy limits, ${clause}: too many`,
    ]);
  });

  const FORCED = { "argocd.argoproj.io/sync-options": "Force=true,Replace=true" };
  const HOOK = { "argocd.argoproj.io/hook": "PreSync" };
  const edited = (annotations) =>
    ["a", "b"].map((a) => [configMap("a", { a }, { namespace: "shop", annotations })]);
  const hashed = ["5t8f9h2k4m", "7b6c5d4g2h"].map((hash) => [
    configMap(`a-${hash}`, { hash }, { namespace: "shop" }),
  ]);
  const frozen = edited(FORCED).map(([each]) => [{ ...each, immutable: true }]);
  test.each([
    ["a new object", [[], [deployment()]], ["CREATE"]],
    ["an edited one", edited({}), ["UPDATE"]],
    ["a pruned one", [[deployment()], []], ["DELETE"]],
    ["one with a new hash in its name", hashed, ["CREATE", "DELETE"]],
    ["one that is left behind", [[annotated({ "argocd.argoproj.io/sync-options": "Prune=false" })], []], []],
    ["a recreated one", frozen, ["CREATE", "DELETE"]],
    ["a hook", edited(HOOK), ["CREATE"]],
    ["a test hook", edited({ "helm.sh/hook": "test" }), []],
  ])("%s has its operations", async (_, [old, next], operations) => {
    const met = [];
    for (const operation of ["CREATE", "UPDATE", "DELETE"]) {
      const resourceRules = [rule(["configmaps", "deployments"], { operations: [operation] })];
      if ((await under([policy({ resourceRules }, "false"), binding()], old, next)).length > 0)
        met.push(operation);
    }
    expect(met).toEqual(operations);
  });

  test("that a webhook in Git may mend is only a warning", async () => {
    const webhook = (resource) => ({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "MutatingWebhookConfiguration",
      metadata: { name: "defaults" },
      webhooks: [{ name: "a.example.test", rules: [rule(resource)] }],
    });
    expect(await under([few(), binding(), webhook("deployments")], [], [deployment()])).toEqual([
      "warning Deployment shop/web: is refused by the admission policy limits, unless MutatingWebhookConfiguration defaults mends the request first: too many",
    ]);
    expect(severities(await under([few(), binding(), webhook("pods")], [], [deployment()]))).toEqual([
      "error",
    ]);
  });

  test("has Argo CD's marks", () => {
    const web = { manifest: deployment(), application: "argocd/shop", file: "a.yaml" };
    const written = { ...application("shop", {}), metadata: { name: "shop", namespace: "argocd" } };
    const marks = (data) => {
      const installation = parseInstallation([]);
      const state = {
        applications: new Map([["argocd/shop", { application: written }]]),
        installation: { ...installation, ...data },
      };
      return marksOn(web, state, "https://a.test");
    };
    const copy = { "kubectl.kubernetes.io/last-applied-configuration": null };
    expect(marks({})).toEqual({
      labels: {},
      annotations: { ...copy, "argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web" },
    });
    expect(marks({ rules: { trackingLabel: "owner", tracksByLabelOnly: true } })).toEqual({
      labels: { owner: "shop" },
      annotations: copy,
    });
    expect(marks({ syncedServers: new Set(["https://a.test"]) })).toEqual({});
  });
});

const PARAMETERS = { paramKind: { apiVersion: "v1", kind: "ConfigMap" } };
const capped = policy(
  "deployments",
  { expression: "object.spec.replicas <= int(params.data.max)", message: "too many" },
  PARAMETERS,
);
const reading = (parameterNotFoundAction) =>
  binding({ paramRef: { name: "cap", namespace: "other", parameterNotFoundAction } });
const cap = (max) => configMap("cap", { max }, { namespace: "other" });
const IN_PROD = binding({ matchResources: { namespaceSelector: { matchLabels: { tier: "prod" } } } });

describe("unchanged objects", () => {
  const shop = [named("a"), named("b"), named("small", { replicas: 1 })];
  const BOTH = "2 unchanged objects (Deployment shop/a, Deployment shop/b)";
  const NEXT = "so their next update will be refused: too many";
  const MAKES = `makes ${BOTH} break the admission policy limits, ${NEXT}`;

  test.each([
    [
      "a new policy",
      [],
      [few(), binding()],
      `warning ValidatingAdmissionPolicy limits: is broken by ${BOTH}, ${NEXT}`,
    ],
    [
      "a stricter one",
      [few(5), binding()],
      [few(), binding()],
      `warning ValidatingAdmissionPolicy limits: is broken by ${BOTH}, ${NEXT}`,
    ],
    [
      "a stricter binding",
      [few(), WARN],
      [few(), binding()],
      `warning ValidatingAdmissionPolicyBinding limits: ${MAKES}`,
    ],
    [
      "stricter parameters",
      [capped, reading("Deny"), cap("5")],
      [capped, reading("Deny"), cap("2")],
      `warning ConfigMap other/cap: ${MAKES}`,
    ],
    [
      "a Namespace's label",
      [few(), IN_PROD, namespace("shop")],
      [few(), IN_PROD, namespace("shop", { tier: "prod" })],
      `warning Namespace shop: ${MAKES}`,
    ],
  ])("get one warning from %s", async (_, before, after, line) => {
    expect(await between([before, shop], [after, shop])).toEqual([line]);
  });

  test.each([
    [
      "were refused already",
      [few(2), binding()],
      [policy("deployments", "object.spec.replicas < 2"), binding()],
    ],
    [
      "are only checked when created",
      [],
      [policy({ resourceRules: [rule("deployments", { operations: ["CREATE"] })] }, "false"), binding()],
    ],
    [
      "only may not get worse",
      [],
      [policy("deployments", "object.spec.replicas <= oldObject.spec.replicas"), binding()],
    ],
  ])("get none if they %s", async (_, before, after) => {
    expect(await between([before, shop], [after, shop])).toEqual([]);
  });

  test("of a custom kind are found, and a policy that only warns gives a note", async () => {
    const widgets = [WIDGET_CRD, widget({})];
    expect(
      await between([[], widgets], [[policy("widgets", "object.spec.mode != 'safe'"), WARN], widgets]),
    ).toEqual([
      "info ValidatingAdmissionPolicy limits: is broken by 1 unchanged object (Widget shop/web), so its next update will be warned about: failed expression: object.spec.mode != 'safe'",
    ]);
  });

  test("are all refused once the parameters are pruned, if the binding says so", async () => {
    const pruning = (action) =>
      between([[capped, reading(action), cap("5")], shop], [[capped, reading(action)], shop]);
    expect(await pruning("Deny")).toEqual([
      expect.stringMatching(/^warning ConfigMap other\/cap: makes 3 .*no params found/),
    ]);
    expect(await pruning("Allow")).toEqual([]);
  });
});

const UNPRUNED = { spec: { syncPolicy: { automated: {} } } };
const BY_HAND = { spec: { syncPolicy: {} } };
const PROD = namespace("shop", { tier: "prod" });

describe("what is in force", () => {
  const REFUSED = "Deployment shop/web: is refused by the admission policy limits";
  const STAYS = "leaves Git but stays in the cluster: too many";

  test.each([
    ["a policy", [few(), binding()], [], `which ${STAYS}`],
    ["a binding", [few(), binding()], [few()], `whose binding ${STAYS}`],
    [
      "parameters",
      [capped, reading("Allow"), cap("2")],
      [capped, reading("Allow")],
      `whose ConfigMap other/cap ${STAYS}`,
    ],
  ])("includes %s that the sync does not prune", async (_, before, after, clause) => {
    expect(await between([before, []], [after, [deployment()]], UNPRUNED)).toEqual([
      `error ${REFUSED}, ${clause}`,
    ]);
    expect(await between([before, []], [after, [deployment()]])).toEqual([]);
    expect(await between([before, [deployment()]], [after, [deployment()]], UNPRUNED)).toEqual([]);
  });

  test.each([[[]], [["CreateNamespace=true"]]])(
    "includes an unpruned Namespace, under %j",
    async (syncOptions) => {
      const options = { spec: { syncPolicy: { automated: {}, syncOptions } } };
      expect(
        await between([[few(), IN_PROD, PROD], []], [[few(), IN_PROD], [deployment()]], options),
      ).toEqual([`error ${REFUSED}: too many`]);
    },
  );

  test.each([
    ["policy", [few(), binding()], [few(5), binding()]],
    [
      "binding",
      [few(), binding()],
      [few(), binding({ matchResources: { objectSelector: { matchLabels: { a: "b" } } } })],
    ],
    ["parameter", [capped, reading("Deny"), cap("2")], [capped, reading("Deny"), cap("5")]],
    ["Namespace", [few(), IN_PROD, PROD], [few(), IN_PROD, namespace("shop")]],
  ])("a looser %s that is synced by hand must be synced first", async (_, before, after) => {
    expect(await between([before, []], [after, [deployment()]], BY_HAND)).toEqual([
      `warning ${REFUSED}, until somebody syncs argocd/platform: too many`,
    ]);
    expect(await between([before, []], [after, [deployment()]])).toEqual([]);
    expect(await between([[], before], [[], [...after, deployment()]], BY_HAND)).toEqual([]);
  });

  test("a sync by hand that would not help is not asked for", async () => {
    expect(
      severities(await between([[few(1), binding()], []], [[few(2), binding()], [deployment()]], BY_HAND)),
    ).toEqual(["error"]);
  });
});

describe("a syntax error", () => {
  const TYPO = "object.spec.replicas <= ";
  const typo = policy("deployments", TYPO);
  const refusal = (path) =>
    `error ValidatingAdmissionPolicy limits: will be refused, since spec.${path} is not valid CEL: a value is missing`;

  test.each([
    ["validations[1].expression", policy("deployments", ["true", TYPO])],
    [
      "validations[0].messageExpression",
      policy("deployments", { expression: "true", messageExpression: TYPO }),
    ],
    [
      "variables[0].expression",
      policy("deployments", "true", { variables: [{ name: "a", expression: TYPO }] }),
    ],
    [
      "matchConditions[0].expression",
      policy("deployments", "true", { matchConditions: [{ name: "a", expression: TYPO }] }),
    ],
    [
      "auditAnnotations[0].valueExpression",
      policy("deployments", "true", { auditAnnotations: [{ key: "a", valueExpression: TYPO }] }),
    ],
  ])("in %s refuses the policy, bound or not", async (path, written) => {
    expect(await between([[], []], [[written], []])).toEqual([refusal(path)]);
    expect(await between([[], []], [[written, binding()], [deployment()]])).toEqual([refusal(path)]);
  });

  test("leaves the old policy in force", async () => {
    expect(await between([[few(), binding()], []], [[typo, binding()], [deployment()]])).toEqual([
      refusal("validations[0].expression"),
      "error Deployment shop/web: is refused by the admission policy limits: too many",
    ]);
  });

  test.each([".object.kind == 'a'", "[,] == []", "{,} == {}", "google.protobuf.Int64Value{value: 1} == 1"])(
    "is not found in %s",
    async (expression) => {
      expect(await between([[], []], [[policy("deployments", expression)], []])).toEqual([]);
    },
  );
});

describe("a policy that stops refusing", () => {
  const removed = async (before, after, options) =>
    (await assessed([anchor, ...before], [anchor, ...after], options)).brief("admission-policy-removed");
  const other = (spec = {}) => binding({ ...spec, policyName: "limits" }, "other");
  const BINDING = "ValidatingAdmissionPolicyBinding limits";
  const OPEN = "so what breaks the admission policy limits is no longer refused";

  test.each([
    [[few()], `warning ${BINDING}: is deleted, ${OPEN}`],
    [[few(), WARN], `warning ${BINDING}: stops denying, ${OPEN}`],
    [[], `warning ValidatingAdmissionPolicy limits: is deleted, ${OPEN}`],
  ])("is one finding", async (after, line) => {
    expect(await removed([few(), binding()], after)).toEqual([line]);
  });

  test("is reported if only a narrower binding stays", async () => {
    const narrow = other(IN_PROD.spec);
    expect(await removed([few(), binding(), narrow], [few(), narrow])).toEqual([
      `warning ${BINDING}: is deleted, ${OPEN} where only this binding applied`,
    ]);
  });

  test("is a note until it is pruned", async () => {
    expect(await removed([few(), binding()], [few()], UNPRUNED)).toEqual([
      `info ${BINDING}: goes at the next prune, ${OPEN}`,
    ]);
  });

  test.each([
    ["a renamed binding", [few(), binding()], [few(), other()]],
    [
      "a renamed policy",
      [few(), binding()],
      [{ ...few(), metadata: { name: "new" } }, binding({ policyName: "new" }, "new")],
    ],
    ["a wider binding that stays", [few(), IN_PROD, other()], [few(), other()]],
    ["a binding that only warned", [few(), WARN], []],
  ])("is not %s", async (_, before, after) => {
    expect(await removed(before, after)).toEqual([]);
  });
});

describe("a policy for pods", () => {
  const forPods = (expression) => [policy("pods", { expression, message: "no" }), binding()];
  const PINNED = forPods("object.spec.containers.all(c, !c.image.endsWith(':latest'))");
  const latest = (fields) => deployment({ image: "web:latest", ...fields });

  test("stops a workload's pods, not its sync", async () => {
    expect(await under(PINNED, [deployment()], [latest()])).toEqual([
      "error Deployment shop/web: syncs, but its new pods are refused by the admission policy limits: no",
    ]);
    expect(await between([[], [latest()]], [PINNED, [latest()]])).toEqual([
      expect.stringContaining("so its next pods will be refused"),
    ]);
  });

  test("is not asked if no pod starts", async () => {
    expect(await under(PINNED, [latest()], [latest({ replicas: 2 })])).toEqual([]);
    const spelt = latest({ replicas: 2, container: { imagePullPolicy: "Always" } });
    expect(await under(PINNED, [latest()], [spelt])).toEqual([]);
    expect(await under(PINNED, [], [latest({ replicas: 0 })])).toEqual([]);
    const paused = (each) => ({ ...each, spec: { ...each.spec, paused: true } });
    expect(await under(PINNED, [latest()], [paused(latest({ image: "site:latest" }))])).toEqual([]);
    expect(await under(PINNED, [deployment()], [paused(latest())])).toHaveLength(1);
    expect(await under(PINNED, [latest()], [latest({ replicas: 4 })])).toHaveLength(1);
  });

  const account = object(
    "v1",
    "ServiceAccount",
    { automountServiceAccountToken: false, imagePullSecrets: [{ name: "pull" }] },
    { name: "default" },
  );
  const range = object("v1", "LimitRange", {
    spec: { limits: [{ type: "Container", default: { cpu: "1" } }] },
  });
  const { spec } = deployment();
  const claims = [
    {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    },
  ];
  const stateful = object("apps/v1", "StatefulSet", { spec: { ...spec, volumeClaimTemplates: claims } });
  const template = { spec: { ...spec.template.spec, restartPolicy: "Never" } };
  const cronJob = object("batch/v1", "CronJob", {
    spec: { schedule: "@daily", jobTemplate: { spec: { template } } },
  });
  test.each([
    [
      "its owner",
      "object.metadata.ownerReferences[0].kind == 'ReplicaSet' && 'pod-template-hash' in object.metadata.labels",
      [deployment()],
    ],
    [
      "the start of its name",
      "object.metadata.name.startsWith('web-') && object.metadata.name != 'other'",
      [deployment()],
    ],
    [
      "its token",
      "object.spec.serviceAccountName == 'default' && object.spec.volumes.exists_one(v, has(v.projected))",
      [deployment()],
    ],
    [
      "its account's settings",
      "!has(object.spec.volumes) && object.spec.imagePullSecrets[0].name == 'pull'",
      [deployment(), account],
    ],
    ["its tolerations", "object.spec.tolerations.map(t, t.tolerationSeconds) == [300, 300]", [deployment()]],
    [
      "a LimitRange's defaults",
      "object.spec.containers[0].resources == {'limits': {'cpu': '1'}, 'requests': {'cpu': '1'}}",
      [deployment(), range],
    ],
    [
      "requests from its limits",
      "object.spec.containers[0].resources.requests.cpu == '2'",
      [deployment({ container: { resources: { limits: { cpu: 2 } } } }), range],
    ],
    ["its claims", "has(object.spec.volumes[0].persistentVolumeClaim)", [stateful]],
    [
      "its index",
      "object.spec.containers[0].env[0].name == 'JOB_COMPLETION_INDEX'",
      [object("batch/v1", "Job", { spec: { template, completionMode: "Indexed", completions: 2 } })],
    ],
    ["its Job", "'job-name' in object.metadata.labels", [cronJob]],
  ])("sees a pod with %s", async (_, expression, objects) => {
    expect(await under(forPods(expression), [], objects)).toEqual([]);
    expect(severities(await under(forPods(`!(${expression})`), [], objects))).toEqual(["error"]);
  });
});

describe("what cannot be evaluated", () => {
  const doubt = (reason) => [
    expect.stringMatching(
      new RegExp(
        `^info ValidatingAdmissionPolicy\\w* limits: cannot be evaluated for .*: it depends on .*${reason}`,
      ),
    ),
  ];
  const asking = (expression, spec) => [policy("deployments", expression, spec), binding()];

  test("is said once for a policy", async () => {
    const many = ["a", "b", "c", "d"].map((name) => named(name));
    expect(await under(asking("request.userInfo.username == 'a'"), [], many)).toEqual([
      "info ValidatingAdmissionPolicy limits: cannot be evaluated for Deployment shop/a, Deployment shop/b, Deployment shop/c and 1 more: it depends on request.userInfo",
    ]);
  });

  const ADMINS = { matchConditions: [{ name: "a", expression: "!('admins' in request.userInfo.groups)" }] };
  test.each([
    ["authorizer", asking("authorizer.requestResource.check('a').allowed()")],
    ["request.userInfo", asking("false", ADMINS)],
    ["function calver", asking("calver('1') > 1", { failurePolicy: "Ignore" })],
    ["cannot read", asking(`${"!".repeat(300)}true`)],
    ["too costly", asking(`${"[1,2,3,4,5,6,7,8,9].all(x, ".repeat(9)}true${")".repeat(9)}`)],
    ["not declared before", asking("variables.a", { variables: [{ name: "a", expression: "variables.a" }] })],
    ["metadata.uid", asking("object.metadata.uid.endsWith('a')")],
    ["status", asking("object.status.replicas > 0")],
    ["Namespace shop, which Git does not hold", [few(), IN_PROD]],
    ["Namespace shop", asking("namespaceObject.metadata.labels.tier == 'prod'")],
    ["ConfigMap other/cap", [capped, reading("Allow")]],
    ["ConfigMap other/cap", [policy("deployments", "true", PARAMETERS), reading("Deny")]],
    ["the policy limits, which Git does not hold", [binding()]],
  ])("names its cause: %s", async (reason, platform) => {
    expect(await under(platform, [], [deployment()])).toEqual(doubt(reason));
  });

  const byName = (name) =>
    binding({
      matchResources: { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } },
    });
  test.each([
    ["a pass for any user", asking("true", ADMINS), []],
    ["a pass in any Namespace", [few(5), IN_PROD], []],
    ["another Namespace's name", [few(), byName("lab")], []],
    ["this Namespace's name", [few(), byName("shop")], ["error"]],
    ["true or unknown", asking("request.userInfo.username == 'a' || true"), []],
    ["another validation that fails", asking(["request.userInfo.username == 'a'", "false"]), ["error"]],
  ])("is not said of %s", async (_, platform, want) => {
    expect(severities(await under(platform, [], [deployment()]))).toEqual(want);
  });

  test("a Namespace that Argo CD makes has its managed labels", async () => {
    const syncPolicy = {
      syncOptions: ["CreateNamespace=true"],
      managedNamespaceMetadata: { labels: { tier: "prod" } },
    };
    expect(severities(await under([few(), IN_PROD], [], [deployment()], { spec: { syncPolicy } }))).toEqual([
      "error",
    ]);
  });

  test("a custom object's absent field may have a default, unless its CRD is known", async () => {
    const platform = [policy("widgets", "has(object.spec.owner)"), binding()];
    expect(await under(platform, [], [widget({})])).toEqual(doubt("the defaults of Widget"));
    expect(await under(platform, [], [widget({ owner: "a" })])).toEqual([]);
    expect(severities(await under([...platform, WIDGET_CRD], [], [widget({})]))).toEqual(["error"]);
  });

  test("replicas that Git leaves to an autoscaler", async () => {
    const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", {
      spec: { maxReplicas: 5, scaleTargetRef: { kind: "Deployment", name: "web" } },
    });
    const unscaled = (image) => {
      const { replicas, ...spec } = deployment({ image }).spec;
      return { ...deployment(), spec };
    };
    const update = (...more) =>
      under([...asking("object.spec.replicas >= 2"), ...more], [unscaled("web:1")], [unscaled("web:2")]);
    expect(await update(scaler)).toEqual(doubt("an autoscaler"));
    expect(severities(await update())).toEqual(["error"]);
  });

  /** Runs the check on one new object, with fields that a render would set. */
  function checked(platform, next, unrendered = []) {
    const kindOf = createCatalog([]);
    const held = platform.map((manifest) => ({ manifest, kind: kindOf(manifest) }));
    return checkAdmissionPolicies({
      changes: [
        {
          resource: { ...deployment(), ...deployment().metadata, action: "create" },
          next: { kind: kindOf(next.manifest), ...next },
        },
      ],
      read: async () => ({ before: held, after: held, unknown: unrendered }),
    });
  }

  test("the namespace of a plain manifest that names none", async () => {
    const manifest = { ...deployment(), metadata: { name: "web" } };
    const platforms = [
      asking("object.metadata.namespace != 'default'"),
      asking("request.namespace != 'default'"),
      [few(), IN_PROD],
      [capped, binding({ paramRef: { name: "cap", parameterNotFoundAction: "Deny" } })],
    ];
    for (const platform of platforms)
      expect(await checked(platform, { manifest })).toMatchObject([{ code: "not-evaluated" }]);
  });

  test("the scope of a kind without a CRD", async () => {
    const platform = [policy({ resourceRules: [rule("*", { scope: "Namespaced" })] }, "false"), binding()];
    expect(await under(platform, [], [widget({})])).toEqual(doubt("the scope of Widget"));
  });

  test("a value that is not known yet", async () => {
    const risks = await checked([few(), binding()], {
      manifest: deployment(),
      unknownPaths: [["spec", "replicas"]],
    });
    expect(risks).toMatchObject([
      { code: "not-evaluated", message: expect.stringContaining("not known yet") },
    ]);
    const waiting = deployment({ replicas: unknown("Database shop/orders is ready") });
    expect(await checked([few(), binding()], { manifest: waiting })).toMatchObject([
      { code: "not-evaluated" },
    ]);
  });

  test("an application that cannot be rendered, if it may well hold policies", async () => {
    const codes = async (platform, name) =>
      (await checked(platform, { manifest: deployment() }, [name])).map(({ code }) => code);
    expect(await codes([few(5), binding()], "argocd/billing")).toEqual(["not-evaluated"]);
    expect(await codes([], "argocd/cluster-policies")).toEqual(["not-evaluated"]);
    expect(await codes([], "argocd/billing")).toEqual([]);
  });
});

describe("a message", () => {
  const PASSWORD = "correct-horse-battery";
  const login = secret("login", { stringData: { password: PASSWORD } }, { namespace: "shop" });
  const copy = configMap("copy", { password: PASSWORD, image: "registry.test/web:1" }, { namespace: "shop" });
  const saying = (resource, messageExpression) => [
    policy(resource, { expression: "false", message: "fixed", messageExpression }),
    binding(),
  ];

  test.each([
    ["secrets", "object.data.password", [login]],
    ["configmaps", "object.data.password.upperAscii()", [login, copy]],
    // The value is not known to be secret here, but may be in another application.
    ["configmaps", "object.data.password.substring(1)", [copy]],
  ])("has nothing of a secret: %s %s", async (resource, messageExpression, objects) => {
    expect(await under(saying(resource, messageExpression), [], objects)).toEqual([
      expect.stringMatching(/limits: fixed$/),
    ]);
  });

  test("may quote a whole value that was cut on the way", async () => {
    const platform = saying(
      "configmaps",
      "[object.data.image].filter(i, i.split('/')[0] != 'own.test').join()",
    );
    expect(await under(platform, [], [copy])).toEqual([
      expect.stringMatching(/limits: registry.test\/web:1$/),
    ]);
  });
});

test("no shape of a policy, a binding or an object makes the check throw", async () => {
  const ODD = [null, 1, "a", [], [null], {}];
  function* damaged(value) {
    if (typeof value !== "object" || value === null) return;
    for (const key of Object.keys(value))
      for (const part of [...ODD, ...damaged(value[key])])
        yield Array.isArray(value) ? value.with(Number(key), part) : { ...value, [key]: part };
  }
  const whole = [
    policy(
      "*",
      { expression: "object.spec != params.data", messageExpression: "variables.a" },
      { ...PARAMETERS, variables: [{ name: "a", expression: "'a'" }] },
    ),
    binding({ ...IN_PROD.spec, ...reading("Deny").spec }),
    deployment(),
  ];
  const kindOf = createCatalog([]);
  const held = (manifest) => ({ manifest, kind: kindOf(manifest) });
  let count = 0;
  for (const [i, manifest] of whole.entries()) {
    for (const { spec } of damaged({ spec: manifest.spec })) {
      const after = whole.with(i, { ...manifest, spec }).map(held);
      const changes = after.map((next) => ({
        resource: { ...next.manifest, ...next.manifest.metadata, action: "create" },
        next,
      }));
      const risks = await checkAdmissionPolicies({
        changes,
        read: async (scope) => ({
          before: [],
          after: after.filter((each) => isInScope(each.manifest, scope)),
          unknown: [],
        }),
      });
      count += risks.length;
    }
  }
  expect(count).toBeGreaterThan(100);
});
