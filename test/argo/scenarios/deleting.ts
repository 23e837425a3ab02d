// Pruning, and what goes with an Application.

import {
  annotated,
  application,
  CASCADES,
  claim,
  configMap,
  deployment,
  gadget,
  gadgetDefinition,
  namespace,
  options,
  service,
} from "../manifests.ts";
import type { Theme } from "../scenario.ts";

const KEEP = { annotations: { "helm.sh/resource-policy": "keep" } };
const EXTRANEOUS = annotated({ "compare-options": "IgnoreExtraneous" });
const stays = configMap("stays");

export const deleting: Theme = {
  "prune-off-and-only-a-removal": ({ removed }) => ({
    app: { automated: {} },
    objects: [stays, removed(service()), configMap("hook", undefined, annotated({ hook: "PreSync" }))],
  }),
  "prune-false-still-starts-a-sync": ({ removed }) => [
    stays,
    removed(service({}, options("Prune=false"))),
    configMap("hook", undefined, annotated({ hook: "PreSync" })),
  ],
  "prune-false-for-the-application": ({ removed, trigger }) => ({
    app: { syncOptions: ["Prune=false"] },
    objects: [trigger, removed(claim())],
  }),
  "prune-waits-for-confirmation": ({ removed, trigger }) => [
    trigger,
    removed(claim({}, options("Prune=confirm"))),
  ],
  "prune-last-with-orphan-policy": ({ removed, trigger }) => ({
    app: { syncOptions: ["PruneLast=true", "PrunePropagationPolicy=orphan"] },
    objects: [trigger, removed(service())],
  }),
  "prune-takes-what-helm-keeps": ({ removed }) => [stays, removed(claim({}, KEEP))],
  "prune-of-extraneous-waits": ({ removed }) => [stays, removed(service({}, EXTRANEOUS))],
  "prune-turned-on-with-a-removal": ({ removed, to }) => ({
    app: { automated: { prune: to(false, true) } },
    objects: [stays, removed(deployment())],
  }),
  "prune-of-namespace-takes-kept-object": ({ name, removed }) => [
    stays,
    removed(namespace(`${name}-b`)),
    removed(claim({}, { ...options("Prune=false"), namespace: `${name}-b` })),
  ],
  "emptying-is-allowed": ({ removed }) => ({
    app: { automated: { prune: true, allowEmpty: true } },
    objects: [removed(service()), removed(claim())],
  }),
  "emptying-but-for-a-hook": ({ removed }) => [
    removed(service()),
    configMap("hook", undefined, annotated({ hook: "PreSync" })),
  ],
  "every-object-is-renamed": ({ to }) => [configMap(to("old-a", "new-a")), configMap(to("old-b", "new-b"))],
  "cascade-keeps-what-asks-to-stay": ({ name, to }) => ({
    app: to({ metadata: CASCADES }, false as const),
    objects: [
      configMap("plain"),
      configMap("unpruned", undefined, options("Prune=false")),
      configMap("undeleted", undefined, options("Delete=false")),
      claim({}, KEEP),
      gadgetDefinition(name),
      gadget(name, { size: "s" }),
    ],
  }),
  "cascade-in-the-background": ({ to }) => ({
    app: to({ metadata: { finalizers: [`${CASCADES.finalizers[0]}/background`] } }, false as const),
    objects: [deployment(), claim()],
  }),
  "cascade-needs-the-finalizer": ({ to }) => ({
    app: to({}, false as const),
    objects: [deployment(), claim()],
  }),
  "cascade-with-delete-false-for-all": ({ to }) => ({
    app: to({ metadata: CASCADES, syncOptions: ["Delete=false"] }, false as const),
    objects: [service(), claim()],
  }),
  "cascade-waits-for-confirmation": ({ to }) => ({
    app: to({ metadata: CASCADES }, false as const),
    objects: [service(), claim({}, options("Delete=confirm"))],
  }),
  "cascade-through-two-generations": ({ name, removed }) => ({
    objects: [
      stays,
      removed(application(name, { name: `${name}-child`, path: "child", metadata: CASCADES })),
    ],
    files: {
      "child/all.yaml": [
        service(),
        application(name, { name: `${name}-leaf`, path: "leaf", metadata: CASCADES }),
      ],
      "leaf/all.yaml": [claim()],
    },
  }),
  "unpruned-child-keeps-running": ({ name, removed, trigger }) => ({
    objects: [
      trigger,
      removed(
        application(name, {
          name: `${name}-child`,
          path: "child",
          metadata: { ...CASCADES, ...options("Prune=false") },
        }),
      ),
    ],
    files: { "child/all.yaml": [claim()] },
  }),
};
