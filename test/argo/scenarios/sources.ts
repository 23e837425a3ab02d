// Helm, Kustomize and several sources.

import { configMap, deployment, service, sourceOf } from "../manifests.ts";
import type { Theme } from "../scenario.ts";

/** A chart whose ConfigMaps have these data, written as YAML. */
function chart(templates: Record<string, string>, values = "{}") {
  const files = Object.entries(templates).map(([name, data]) => [
    `manifests/templates/${name}.yaml`,
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-${name}\ndata:\n  ${data}\n`,
  ]);
  return {
    "manifests/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "manifests/values.yaml": values,
    ...(Object.fromEntries(files) as Record<string, string>),
  };
}

const LEVEL = { settings: "level: {{ .Values.level | quote }}" };
const RANDOM = { token: "token: random-{{ randAlphaNum 12 }}" };
const kustomization = (fields: Record<string, unknown>) => ({
  "manifests/kustomization.yaml": JSON.stringify({ resources: ["all.yaml"], ...fields }),
});

export const sources: Theme = {
  "helm-parameter-hides-a-value": ({ to }) => ({
    app: { source: { helm: { parameters: [{ name: "level", value: "warn" }] } } },
    files: chart(LEVEL, `level: ${to("info", "debug")}`),
  }),
  "helm-release-is-renamed": ({ to }) => ({
    app: { source: { helm: { releaseName: to("blue", "green") } } },
    files: chart(LEVEL, "level: info"),
  }),
  "helm-random-value-rides-along": ({ to }) => ({
    files: chart({ ...LEVEL, ...RANDOM }, `level: ${to("info", "debug")}`),
  }),
  "helm-required-value-leaves": ({ to }) => ({
    files: chart({ settings: 'level: {{ required "set a level" .Values.level }}' }, to("level: info", "{}")),
  }),
  "helm-value-renders-as-null": ({ to }) => ({
    files: chart({ settings: "fixed: text\n  level: {{ .Values.level }}" }, to("level: info", "{}")),
  }),
  "helm-asks-for-a-built-in-api": ({ to }) => ({
    files: chart({
      settings: `budgets: ${to("unknown", '{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}')}`,
    }),
  }),
  "helm-values-come-from-a-reference": ({ name, to }) => ({
    app: {
      spec: {
        source: undefined,
        sources: [
          { ...sourceOf(name, "manifests"), helm: { valueFiles: ["$values/prod.yaml"] } },
          { ...sourceOf(name), ref: "values" },
        ],
      },
    },
    files: { ...chart(LEVEL, "level: info"), "prod.yaml": `level: ${to("warn", "error")}` },
  }),
  "kustomize-generator-rolls-over": ({ to }) => ({
    objects: [deployment({ container: { envFrom: [{ configMapRef: { name: "settings" } }] } })],
    files: kustomization({
      configMapGenerator: [{ name: "settings", literals: [`level=${to("info", "debug")}`] }],
    }),
  }),
  "kustomize-labels-reach-the-selector": ({ added }) => ({
    app: { source: added({ kustomize: { commonLabels: { team: "a" } } }) },
    objects: [deployment(), service()],
    files: kustomization({}),
  }),
  "kustomize-overrides-in-the-app": ({ to }) => ({
    app: {
      source: { kustomize: { images: [to("web:2", "web:3")], replicas: [{ name: "web", count: to(2, 4) }] } },
    },
    objects: [deployment()],
    files: kustomization({}),
  }),
  "later-source-stops-overriding": ({ name, removed }) => ({
    app: { spec: { source: undefined, sources: [sourceOf(name, "manifests"), sourceOf(name, "extra")] } },
    objects: [configMap("settings", { level: "info" })],
    files: { "extra/all.yaml": [service(), removed(configMap("settings", { level: "debug", trace: "on" }))] },
  }),
};
