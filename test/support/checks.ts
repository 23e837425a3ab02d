import { capabilitiesOf } from "../../lib/argo/installation/capabilities.ts";
import { parseInstallation } from "../../lib/argo/installation/installation.ts";
import { digest } from "../../lib/base/digest.ts";
import { createCatalog } from "../../lib/kube/catalog.ts";
import { IN_CLUSTER } from "../../lib/kube/identity.ts";
import { describeObject } from "../../lib/kube/manifest.ts";
import { assess, assessWhole } from "../../lib/plan/checks/assess.ts";
import { compare } from "../../lib/plan/compare.ts";
import { createMask } from "../../lib/secrets/mask.ts";
import { rendered } from "./diff.ts";
import { application, DIGEST_KEY } from "./fixtures.ts";

function stateOf(side, { spec = {} }) {
  const byName = Array.isArray(side) ? { shop: side } : side;
  const kindOf = createCatalog(Object.values(byName).flat());
  const states = Object.entries(byName).map(([name, manifests]) => {
    const written = application(
      name,
      { repoURL: "https://git.test/a.git", path: name },
      { syncPolicy: { automated: { prune: true } }, ...spec },
    );
    const objects = rendered(...manifests).map((object) => ({ ...object, file: `${name}/app.yaml` }));
    const render = { spec: written.spec, server: IN_CLUSTER.server, objects, kindOf, warnings: [] };
    const state = {
      application: { ...written, metadata: { name, namespace: "argocd" } },
      origin: { kind: "direct" },
      checked: { specKey: "", inputKey: digest(manifests) },
      published: { load: async () => render, children: async () => undefined },
    };
    return [`argocd/${name}`, state];
  });
  return { installation: parseInstallation([]), applications: new Map(states), sets: new Map() };
}

/**
 * Plans and assesses a change to one cluster. A side is a list of manifests, or such lists by application. Each manifest
 * names its own namespace. `spec` is laid over every Application's, and `kubeVersion` is by default an assumed one.
 */
export async function assessed(old, next, options = {}) {
  const [before, after] = [stateOf(old, options), stateOf(next, options)];
  const { kubeVersion } = options;
  const aliases = kubeVersion ? [{ annotations: { "driftgate.io/kube-version": kubeVersion } }] : [];
  const ports = {
    mask: createMask(DIGEST_KEY),
    contain: (work) => work,
    liveStateOf: async () => undefined,
    capabilitiesAt: async () => capabilitiesOf(aliases, undefined),
  };
  const applications = await compare(before, after, ports);
  const assessment = await assessWhole(applications, [await assess(before, after, applications, ports)]);
  /** A line for each finding with one of these codes. */
  const brief = (...codes) =>
    assessment.findings
      .filter(({ code }) => codes.includes(code))
      .map(({ severity, object, message }) => `${severity} ${describeObject(object)}: ${message}`);
  return { applications, ...assessment, brief };
}

/** The lines of `brief` for a change that can be planned. Silence about a failed application would prove nothing. */
export async function briefOf(codes, old, next, options = {}) {
  const { applications, brief } = await assessed(old, next, options);
  const failed = applications.find(({ outcome }) => outcome === "failed");
  if (failed) throw new Error(failed.message);
  return brief(...codes);
}
