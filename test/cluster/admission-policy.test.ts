import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { equals } from "../../lib/apply/cel/runtime/equality.ts";
import { Meter } from "../../lib/apply/cel/runtime/meter.ts";
import { syntaxErrorIn } from "../../lib/apply/cel/syntax/parse.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { toValue } from "../../lib/plan/checks/admission-policy/requests/gaps.ts";
import { asSeen } from "../../lib/plan/checks/admission-policy/requests/seen.ts";
import { FAULTY, SPEC, TRUE } from "../support/admission-policies/expressions.ts";
import {
  binding,
  definition,
  namespace,
  object,
  policy,
  rule,
  WIDGET_CRD,
  widget,
} from "../support/admission-policies/objects.ts";
import { expressionCases, matchingCases } from "../support/admission-policies/random.ts";
import { openAdmission } from "../support/admission-policies/server.ts";
import { configMap, deployment } from "../support/fixtures.ts";
import { DIFFERENT, SAME } from "../support/normalise-cases.ts";
import { describeWith, KUBERNETES } from "../support/programs.ts";
import { useKubernetes } from "../support/shared-kubernetes.ts";

const limit = (name, max, labels = {}, home = "shop") =>
  configMap(name, { max }, { namespace: home, labels });
const SHARED = [
  namespace("shop", { tier: "prod" }),
  namespace("lab"),
  WIDGET_CRD,
  definition("Ceiling", "Cluster", { type: "object", properties: { max: { type: "integer", default: 2 } } }),
  { apiVersion: "example.test/v1", kind: "Ceiling", metadata: { name: "main" }, spec: {} },
  limit("low", "2", { limits: "all" }),
  limit("high", "9", { limits: "all" }),
  limit("low", "5", {}, "lab"),
];

const web = (fields = {}, name = "web") => deployment({ ...fields, metadata: { name, ...fields.metadata } });
const service = (spec) => object("v1", "Service", { spec: { ports: [{ port: 80 }], ...spec } });
const secret = object("v1", "Secret", { stringData: { password: "correct-horse-battery" } });
const role = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "faulty" },
};
const autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", {
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
});
const job = (metadata) =>
  object("batch/v1", "Job", {
    spec: {
      template: { metadata, spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a:1" }] } },
    },
  });
const kept = web({}, "kept");
const only = (...rules) => ({ resourceRules: rules });
const CONTAINER = "object.spec.template.spec.containers[0]";
const AT_MOST = {
  expression: "object.spec.replicas <= int(params.data.max)",
  messageExpression: "'at most ' + params.data.max",
};
const FROM_MAP = { paramKind: { apiVersion: "v1", kind: "ConfigMap" } };
const FROM_CEILING = { paramKind: { apiVersion: "example.test/v1", kind: "Ceiling" } };
const WARN = { validationActions: ["Warn"] };
const reading = (reference, more = {}) => ({
  paramRef: { parameterNotFoundAction: "Allow", ...reference },
  ...more,
});
const when = (...expressions) => ({
  matchConditions: expressions.map((expression, i) => ({ name: `c${i}`, expression })),
});
const variables = (all) => ({
  variables: Object.entries(all).map(([name, expression]) => ({ name, expression })),
});
const onWeb = (validations, spec) => policy("deployments", validations, spec);

// biome-ignore format: one case to a line
const TABLE = [
  ["a message", "error", onWeb({ expression: "object.spec.replicas < 3", message: "too many" })],
  ["no message", "error", onWeb("object.spec.replicas\n  < 3")],
  ["a computed message", "error", onWeb({ expression: "false", messageExpression: "'has %d replicas'.format([object.spec.replicas])" })],
  ...["string(object.missing)", "' '", "'a\\nb'"].map((messageExpression) => [`the message ${messageExpression}`, "error", onWeb({ expression: "false", message: "fixed", messageExpression })]),
  ["every warning", "warning", onWeb(["1 == 2", "true", "object.missing == 1"]), { binding: WARN }],
  ["an audit beside a denial", "error", onWeb("false"), { binding: { validationActions: ["Audit", "Deny"] } }],
  ["an ignored error", "pass", onWeb("object.missing == 1", { failurePolicy: "Ignore" })],
  ["an ignored error beside a violation", "error", onWeb(["object.missing == 1", "false"], { failurePolicy: "Ignore" })],
  ["an error in an audit annotation", "error", onWeb("true", { auditAnnotations: [{ key: "a", valueExpression: "string(object.missing)" }] }), { binding: WARN }],
  ["variables", "error", onWeb("variables.twice < 6", variables({ once: "object.spec.replicas", twice: "variables.once * 2" }))],
  ["a test for a variable", "pass", onWeb("has(variables.none) && variables.?none.hasValue()", variables({ none: "dyn(null)" }))],
  ["a test for a broken variable", "error", onWeb("has(variables.broken)", variables({ broken: "object.missing" }))],
  ["an unread variable", "pass", onWeb("true", variables({ broken: "object.missing" }))],
  ["an error in a variable", "error", onWeb("variables.broken == 1", variables({ broken: "object.missing" }))],
  ["conditions that hold", "error", onWeb("false", when("true", "object.spec.replicas == 3"))],
  ["a false condition beside an error", "pass", onWeb("false", when("object.missing == 1", "false"))],
  ["an error in a condition", "error", onWeb("true", when("object.missing == 1"))],
  ["an ignored error in a condition", "pass", onWeb("false", { ...when("object.missing == 1"), failurePolicy: "Ignore" })],
  ["a condition has no Namespace", "error", onWeb("false", when("namespaceObject == null"))],
  ["the Namespace's labels", "error", onWeb("namespaceObject.metadata.labels.tier != 'prod'")],
  ["a cluster-scoped object has no Namespace", "pass", policy("clusterroles", "namespaceObject == null && object.rules == null"), { next: role }],
  ["defaults", "pass", onWeb(`${CONTAINER}.imagePullPolicy == 'IfNotPresent' && ${CONTAINER}.resources == {} && object.spec.strategy.type == 'RollingUpdate'`)],
  ["a dropped zero", "pass", onWeb("!has(object.spec.template.spec.hostNetwork)"), { next: web({ pod: { hostNetwork: false } }) }],
  ["a canonical quantity", "pass", onWeb(`${CONTAINER}.resources.limits == {'cpu': '500m', 'memory': '1Gi'}`), { next: web({ container: { resources: { limits: { cpu: 0.5, memory: "1024Mi" } } } }) }],
  ["the tracking annotation", "pass", onWeb("object.metadata.annotations == {'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/web'}")],
  ["an absent map", "error", onWeb("'team' in object.metadata.labels")],
  ["the old object", "error", onWeb("object.spec.replicas >= oldObject.spec.replicas"), { old: kept, next: web({ replicas: 1 }, "kept") }],
  ["no old object", "error", onWeb("object.spec.replicas >= oldObject.spec.replicas")],
  ["an old violation", "error", onWeb("object.spec.replicas < 2"), { old: kept, next: web({ image: "web:2" }, "kept") }],
  ["a deletion", "error", policy(only(rule("deployments", { operations: ["DELETE"] })), "object != null || oldObject.spec.replicas == 0"), { old: kept, next: undefined }],
  ["a policy is exempt", "pass", policy("*", "false"), { next: policy("none", "true", {}, "other") }],
  ["another version of a custom kind", "error", policy(only(rule("widgets", { apiVersions: ["v2"] })), "object.apiVersion != 'example.test/v2'"), { next: widget({}) }],
  ["a version that is not served", "pass", policy(only(rule("deployments", { apiVersions: ["v1beta1"] })), "false")],
  ["another version of a built-in kind", "unknown", policy(only(rule("horizontalpodautoscalers", { apiVersions: ["v1"] })), "object.spec.maxReplicas < 3"), { next: autoscaler }],
  ["parameters in the object's namespace", "error", onWeb(AT_MOST, FROM_MAP), { binding: reading({ name: "low" }) }],
  ["parameters in another namespace", "pass", onWeb(AT_MOST, FROM_MAP), { binding: reading({ name: "low", namespace: "lab" }) }],
  ["parameters by selector", "error", onWeb(AT_MOST, FROM_MAP), { binding: reading({ selector: { matchLabels: { limits: "all" } } }) }],
  ["cluster-scoped parameters, with defaults", "error", onWeb("object.spec.replicas <= params.spec.max", FROM_CEILING), { binding: reading({ name: "main" }) }],
  ["a binding without parameters", "pass", onWeb("params == null", FROM_MAP)],
  ["parameters that Git does not hold", "unknown", onWeb(AT_MOST, FROM_MAP), { binding: reading({ name: "absent" }) }],
  ["namespaced parameters for a cluster-scoped object", "error", policy(only(rule("clusterroles", { resourceNames: ["misbound"] })), "true", FROM_MAP), { binding: reading({ name: "low" }, WARN), next: { ...role, metadata: { name: "misbound" } } }],
  ["a namespace for cluster-scoped parameters", "error", policy(only(rule("deployments", { resourceNames: ["misbound"] })), "true", FROM_CEILING), { binding: reading({ name: "main", namespace: "lab" }), next: web({}, "misbound") }],
  ["an address is allocated", "pass", policy("services", "has(object.spec.clusterIP) && object.spec.clusterIP != 'None' && !has(object.spec.ports[0].nodePort)"), { next: service({}) }],
  ["a node port is allocated", "error", policy("services", "!has(object.spec.ports[0].nodePort)"), { next: service({ type: "NodePort" }) }],
  ["which address", "unknown", policy("services", "object.spec.clusterIP.startsWith('10.')"), { next: service({}) }],
  ["a Job's generated labels", "pass", policy("jobs", "!has(object.metadata.labels) && object.spec.template.metadata.labels['job-name'] == 'web'"), { next: job({}) }],
  ["a Job shares its template's labels", "pass", policy("jobs", "object.metadata.labels.app == 'a' && object.metadata.labels['job-name'] == 'web'"), { next: job({ labels: { app: "a" } }) }],
  ["a Secret's keys", "error", policy("secrets", "has(object.stringData) || !('password' in object.data)"), { next: secret }],
  ["a Secret's values", "unknown", policy("secrets", "size(object.data.password) > 40"), { next: secret }],
  ["the user", "unknown", onWeb("request.userInfo.username == 'a'")],
  ["the user, where it does not matter", "error", onWeb("request.userInfo.username == 'a' && false")],
  ["the authorizer", "unknown", onWeb("authorizer.group('').resource('pods').check('get').allowed()")],
];

function tally(results) {
  expect(results.filter(({ agrees }) => !agrees).slice(0, 8)).toEqual([]);
  const counts = { pass: 0, error: 0, unknown: 0, invalid: 0 };
  for (const { verdict } of results) counts[verdict]++;
  return counts;
}

describeWith(...KUBERNETES)("admission policies, against a real API server", () => {
  let admission;
  beforeAll(async () => {
    admission = await openAdmission(await useKubernetes(), SHARED);
  });
  afterAll(() => admission?.close());

  async function expectVerdicts(cases) {
    const results = await admission.compare(cases);
    expect(results.filter(({ agrees, verdict }, i) => !agrees || verdict !== cases[i].want)).toEqual([]);
  }

  test("a policy sees each kind's object as the server has it", async () => {
    const kindOf = createCatalog([]);
    // A Pod gets more than this server adds, a Job gets labels after admission, and an empty projection gets a null.
    const manifests = [...SAME, ...DIFFERENT]
      .map(([, , manifest]) => manifest)
      .filter(
        (manifest) =>
          !/"kind":"(?:Pod|Job)"|"projected":\{"defaultMode":420\}/.test(JSON.stringify(manifest)),
      );
    const unlike = [];
    let compared = 0;
    for (const written of manifests) {
      const kind = kindOf(written);
      const manifest = {
        ...written,
        metadata: { ...written.metadata, ...(kind.namespaced && { namespace: "lab" }) },
      };
      const { status, body } = await admission.send("PATCH", manifest, { isDry: true });
      if (status !== 201) continue;
      compared++;
      const seen = toValue(asSeen({ manifest, kind }, "new"));
      if (equals(seen, toValue(body), new Meter(Infinity)) === false) unlike.push(manifest);
    }
    expect(unlike).toEqual([]);
    expect(compared).toBeGreaterThan(80);
  });

  test("a table of policies gets the same verdicts and messages", () =>
    expectVerdicts(
      TABLE.map(([name, want, written, { binding: spec, ...write } = {}]) => ({
        name,
        want,
        policy: written,
        binding: binding(spec),
        writes: [{ next: web(), ...write }],
      })),
    ));

  test("the functions of CEL and of Kubernetes give the same results", () => {
    const row = (want) => (name) => ({
      name,
      want,
      policy: policy("widgets", name),
      writes: [{ next: widget(SPEC) }],
    });
    return expectVerdicts([...TRUE.map(row("pass")), ...FAULTY.map(row("error"))]);
  });

  test("the server refuses every expression in which driftgate finds a syntax error", async () => {
    // biome-ignore format: a list of short texts
    const rare = [
      ".object.kind == 'a'", "[,] == []", "{,} == {}", "[1,] == [1]", "{1: 2,} == {}", ".has(object.a)", "- -1 == 1", "!!true",
      "google.protobuf.Int64Value{value: 1} == 1", ".google.protobuf.Duration{seconds: 1,}.getSeconds() == 1",
      "google.protobuf.Duration{,} == duration('0s')", "google.protobuf.Duration{?seconds: optional.of(1)} == duration('1s')",
      "true // why", "\ftrue", "0x1Fu == 31u", ".5e1 == 5.0", "br'\\' == bR\"\"\"\\\"\"\"", "'\\X41\\101\\`\\?' != '''a\nb'''", "object.`a-b` == 1",
    ];
    const pieces = ["", ...".,()[]{}?:!-'\"\\`=&|# \n1eurb"];
    const damaged = fc
      .tuple(fc.constantFrom(...rare, ...TRUE), fc.nat(), fc.nat(1), fc.constantFrom(...pieces))
      .map(([whole, n, cut, piece]) => {
        const at = n % (whole.length + 1);
        return whole.slice(0, at) + piece + whole.slice(at + cut);
      });
    const { seed, numRuns } = fc.readConfigureGlobal();
    const refusalOf = async (expression) =>
      (await admission.send("PATCH", policy("widgets", expression), { isDry: true })).body.message ?? "";
    const rejected = fc.sample(damaged, { seed, numRuns: numRuns * 3 }).filter(syntaxErrorIn);
    expect(rejected.length).toBeGreaterThan(numRuns / 2);
    for (const expression of rejected)
      expect(await refusalOf(expression), expression).toMatch(
        /Syntax error|invalid escape|unable to unescape|not specified/,
      );
    for (const expression of rare) {
      expect(await refusalOf(expression), expression).not.toMatch(/Syntax error/);
      expect(syntaxErrorIn(expression), expression).toBeUndefined();
    }
  });

  test.each([
    { name: "expressions", cases: expressionCases },
    { name: "rules and selectors", cases: matchingCases },
  ])("random $name get the same verdicts and messages", async ({ cases }) => {
    const { seed, numRuns } = fc.readConfigureGlobal();
    const counts = tally(await admission.compare(fc.sample(cases, { seed, numRuns: numRuns / 2 })));
    expect(counts.unknown).toBe(0);
    expect(Math.min(counts.pass, counts.error)).toBeGreaterThan(Math.max(counts.invalid, numRuns / 10));
  });
});
