import { applyMergePatch } from "../../../lib/base/merge-patch.ts";

// Updates whose verdict the API server gives. A row is [name, verdict, old, new, status]: `old` is a merge patch
// on the kind's base, and `new` is one on the old manifest. A `status` is written between the two.

/** In a patch, a null that reaches the manifest. */
export const NULL = "(null)";

export function casesOf(type, base, rows) {
  const [, apiVersion, kind] = /^(.*)\/(\w+)$/.exec(type);
  const withNulls = (value) => JSON.parse(JSON.stringify(value), (_, part) => (part === NULL ? null : part));
  return rows.map(([name, want, oldPatch, newPatch, status]) => {
    const old = applyMergePatch({ apiVersion, kind, metadata: {}, ...base }, oldPatch);
    return {
      name: `${kind}: ${name}`,
      want,
      old: withNulls(old),
      next: withNulls(applyMergePatch(old, newPatch)),
      status,
    };
  });
}

export const spec = (fields) => ({ spec: fields });
export const podSpec = (fields) => spec({ template: spec(fields) });
export const app = (fields = {}) => ({ containers: [{ name: "app", image: "app:1", ...fields }] });
export const env = (...names) => app({ env: names.map((name) => ({ name, value: "1" })) });
export const memory = (amount) => app({ resources: { limits: { memory: amount } } });
export const labelled = { metadata: { labels: { tier: "a" } } };
export const template = { metadata: { labels: { app: "a", tier: "a" } }, spec: app() };
export const workload = spec({ selector: { matchLabels: { app: "a" } }, template });
export const selector = ["selector", "replace", {}, spec({ selector: { matchLabels: { tier: "a" } } })];
export const image = (want) => ["image", want, {}, podSpec(app({ image: "app:2" }))];
export const storage = (amount) => ({ resources: { requests: { storage: amount } } });
export const claim = { accessModes: ["ReadWriteOnce"], ...storage("2Gi") };
export const claims = (fields, metadata = {}) =>
  spec({
    volumeClaimTemplates: [{ metadata: { name: "data", ...metadata }, spec: { ...claim, ...fields } }],
  });
export const tolerating = (...keys) => ({ tolerations: keys.map((key) => ({ key, operator: "Exists" })) });
export const gates = (...names) => ({ schedulingGates: names.map((name) => ({ name })) });
export const zones = (...values) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: "zone", operator: "In", values }] }],
});
export const affinity = (terms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});
/** One row for each field, which is set on a manifest that lacks it or has another value. */
export const each = (want, fields, wrap = spec, old = {}, note = "") =>
  Object.entries(fields).map(([name, value]) => [`${name}${note}`, want, old, wrap({ [name]: value })]);
export const top = (fields) => fields;
