import { GUARD_ANNOTATION } from "../../../lib/argo/application/guard-settings.ts";
import { type JsonObject, textAt } from "../../../lib/base/json.ts";
import { applyMergePatch } from "../../../lib/base/merge-patch.ts";
import type { Verdict } from "../../../lib/guard/review.ts";
import { annotation, toManifests } from "../../../lib/kube/manifest.ts";
import { parseYaml } from "../../../lib/kube/yaml/yaml.ts";
import type { Plan } from "../../../lib/plan/model/plan.ts";
import { type DemoSetup, demoCheckout } from "./checkout.ts";
import type { DemoClient } from "./client.ts";

export type Step =
  | { readonly step: "register"; readonly applications: readonly { name?: string; guard?: string }[] }
  | { readonly step: "plan"; readonly plan: Plan }
  | {
      readonly step: "push";
      readonly commit: string;
      readonly applications: readonly { name?: string; revision?: string }[];
    }
  | { readonly step: "review"; readonly command: string; readonly verdict: Verdict };

const DEPLOYMENT = "manifests/web.yaml";

/**
 * Runs each step and yields its result. The schedule may process a change before the webhook does, and the webhook's run
 * then says "unaffected". So results are read from the applications, which are the same either way.
 */
export async function* story(setup: DemoSetup, driftgate: DemoClient): AsyncGenerator<Step> {
  const checkout = await demoCheckout(setup);
  const generated = async <T>(summary: (application: JsonObject) => T) =>
    (await driftgate.applicationsOf("shop")).map((application) => ({
      name: textAt(application, "metadata", "name"),
      ...summary(application),
    }));

  await checkout.push("Add the shop");
  await driftgate.register(checkout.read("set.yaml"));
  yield {
    step: "register",
    applications: await generated((application) => ({ guard: annotation(application, GUARD_ANNOTATION) })),
  };

  checkout.edit();
  yield { step: "plan", plan: await checkout.plan() };

  const commit = await checkout.push("Release web 1.1 behind a new load balancer");
  await driftgate.deliverPush(checkout.url);
  yield {
    step: "push",
    commit,
    applications: await generated(({ status }) => ({ revision: textAt(status, "sync", "revision") })),
  };

  const inProd = (text: string) =>
    applyMergePatch(toManifests(parseYaml(text, DEPLOYMENT))[0] ?? {}, { metadata: { namespace: "prod" } });
  const text = checkout.read(DEPLOYMENT);
  const live = inProd(text);
  const annotations = { "kubectl.kubernetes.io/restartedAt": new Date().toISOString() };
  const writes = {
    "kubectl -n prod set image deployment/web web=shop/web:hotfix": inProd(
      text.replace("web:1.1", "web:hotfix"),
    ),
    "kubectl -n prod rollout restart deployment/web": applyMergePatch(live, {
      spec: { template: { metadata: { annotations } } },
    }),
  };
  for (const [command, proposed] of Object.entries(writes))
    yield { step: "review", command, verdict: await driftgate.reviewUpdate(live, proposed) };
}
