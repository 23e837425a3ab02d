import fc from "fast-check";
import { binding, namespace, object, policy, rule, widget } from "./objects.ts";

const one = (...values) => fc.constantFrom(...values);
const some = (...values) => fc.subarray(values, { minLength: 1 });
const fields = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const plain = (value) => JSON.parse(JSON.stringify(value));

/** `form` has a `_` for each part. */
const shaped = (form, ...parts) =>
  fc.tuple(...parts).map((texts) => form.replace(/(?<!\w)_(?!\w)/g, () => texts.shift()));

const field = (...names) => one(...names).map((name) => `object.spec.${name}`);
const ANY = field("a", "b", "text", "list", "map", "map.a");

const { test: expressions } = fc.letrec((tie) => {
  const mostly = (leaf, ...branches) => fc.oneof({ maxDepth: 2, depthIdentifier: "cel" }, leaf, ...branches);
  const [test, int, text, list] = ["test", "int", "text", "list"].map(tie);
  const order = one("==", "!=", "<", ">=");
  return {
    test: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        shaped("has(_)", ANY),
        shaped("_ _ _", int, order, int),
        shaped("_ _ _", text, order, text),
        shaped("_ _ _", ANY, order, ANY),
        shaped("_ in _", text, fc.oneof(list, field("map"))),
        shaped("_._(_)", text, one("contains", "startsWith", "endsWith", "matches"), text),
        shaped(
          "_._(x, x _ _)",
          fc.oneof(list, field("map")),
          one("all", "exists", "exists_one"),
          order,
          text,
        ),
        shaped("object.spec.map._(k, v, k == _ || v == _)", one("all", "exists"), text, text),
        shaped("sets._(_, _)", one("contains", "intersects", "equivalent"), list, list),
        shaped("_(_)", one("isQuantity", "isURL", "isIP", "isCIDR", "isSemver"), text),
        shaped("quantity(_).isLessThan(quantity('1Gi'))", text),
      ),
      shaped("(_ _ _)", test, one("&&", "||"), test),
      shaped("!(_)", test),
      shaped("(_ ? _ : _)", test, test, test),
    ),
    int: mostly(
      fc.oneof(one("0", "1", "2", "-3"), field("a", "b")),
      shaped("(_ _ _)", int, one("+", "-", "*", "/", "%"), int),
      shaped("size(_)", fc.oneof(text, list)),
      shaped("object.spec.?a.orValue(_)", int),
      shaped("_.indexOf(_)", text, text),
      shaped("int(_)", text),
    ),
    text: mostly(
      fc.oneof(one("'a'", "''", "'1'", "':'"), field("text", "map.a", "list[0]")),
      shaped("(_ + _)", text, text),
      shaped("_._()", text, one("upperAscii", "trim")),
      shaped("_.replace(_, _)", text, text, text),
      shaped("_.substring(_)", text, int),
      shaped("_.join(_)", list, text),
      shaped("string(_)", fc.oneof(int, ANY)),
      shaped("object.spec.?map[?_].orValue(_)", text, text),
    ),
    list: mostly(
      fc.oneof(one("['a', '1']"), field("list")),
      shaped("_.split(_)", text, text),
      shaped("_.filter(x, x != _)", list, text),
      shaped("_.map(x, x + _)", list, text),
      shaped("(_ + _)", list, list),
    ),
  };
});

const texts = one(
  "a",
  "",
  "1",
  "a:b",
  " b ",
  "512Mi",
  "2Gi",
  "10.0.0.1",
  "10.0.0.0/8",
  "1.2.3",
  "https://a/b",
  "é",
);
const numbers = one(0, 1, 2, 7, -1, 1.5, "1", null);
const usually = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 8 });
const specs = fc.record({
  a: usually(numbers),
  b: usually(numbers),
  text: usually(texts),
  list: usually(fc.array(texts, { maxLength: 3 })),
  map: usually(fields({ a: texts, b: texts })),
});

export const expressionCases = fc
  .tuple(expressions, one("Fail", "Fail", "Ignore"), fc.array(specs, { minLength: 4, maxLength: 4 }))
  .map(([expression, failurePolicy, all]) => ({
    name: expression,
    policy: policy("widgets", expression, { failurePolicy }),
    writes: all.map((spec) => ({ next: widget(plain(spec)) })),
  }));

const selectors = fc.oneof(
  fc.constant({}),
  one({ matchLabels: { tier: "prod" } }),
  fc
    .tuple(
      one("tier", "kubernetes.io/metadata.name"),
      one("In", "NotIn", "Exists", "DoesNotExist"),
      some("prod", "shop"),
    )
    .map(([key, operator, values]) => ({
      matchExpressions: [{ key, operator, ...(operator.endsWith("In") && { values }) }],
    })),
);
const rules = fc
  .tuple(
    fc.oneof(
      one("*", "*/*", "configmaps/*", "*/status"),
      some("configmaps", "widgets", "clusterroles", "namespaces"),
    ),
    fields({
      operations: fc.oneof(one(["*"]), some("CREATE", "UPDATE", "DELETE")),
      apiGroups: some("", "example.test", "rbac.authorization.k8s.io"),
      apiVersions: some("v1", "v2"),
      scope: one("*", "Namespaced", "Cluster"),
    }),
    one({}, {}, {}, { resourceNames: ["new", "kept-prod"] }),
  )
  .map(([resources, more, names]) => rule(resources, { ...more, ...names }));
const criteria = fields({
  excludeResourceRules: fc.array(rules, { maxLength: 1 }),
  namespaceSelector: selectors,
  objectSelector: selectors,
  matchPolicy: one("Exact", "Equivalent"),
});

const KINDS = [
  (metadata) => object("v1", "ConfigMap", {}, metadata),
  (metadata) => object("v1", "ConfigMap", {}, { ...metadata, namespace: "lab" }),
  (metadata) => widget({}, metadata),
  (metadata) => ({ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata }),
  (metadata) => ({ ...namespace(metadata.name), metadata }),
];
const WRITES = KINDS.flatMap((make) =>
  ["prod", "test"].flatMap((tier) => {
    const old = make({ name: `kept-${tier}`, labels: { tier } });
    const relabelled = make({ name: `kept-${tier}`, labels: { other: "a" } });
    return [{ next: make({ name: "new", labels: { tier } }) }, { old, next: relabelled }, { old }];
  }),
);

export const matchingCases = fc
  .tuple(
    fc.array(rules, { minLength: 2, maxLength: 4 }),
    criteria,
    fc.oneof(fc.constant({}), criteria, fields({ resourceRules: fc.array(rules, { maxLength: 3 }) })),
    fc.shuffledSubarray(WRITES, { minLength: 8, maxLength: 8 }),
  )
  .map(([resourceRules, more, matchResources, writes]) => ({
    name: JSON.stringify({ resourceRules, ...more, matchResources }),
    policy: policy(plain({ resourceRules, ...more }), {
      expression: "false",
      messageExpression:
        "request.operation + ' ' + request.kind.version + ' ' + request.?namespace.orValue('-')",
    }),
    binding: binding(plain({ matchResources })),
    writes,
  }));
