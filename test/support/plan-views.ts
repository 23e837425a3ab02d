import { type ApplicationPlan, type Plan, totalsOf } from "../../lib/plan/model/plan.ts";
import type { Change, Resource } from "../../lib/plan/model/resource.ts";

export function change(
  path: string,
  old: Change["old"],
  next: Change["new"],
  more: Partial<Change> = {},
): Change {
  const type = old === undefined ? "add" : next === undefined ? "remove" : "change";
  return { path, steps: [], type, old, new: next, ...more };
}

export function resource(
  action: Resource["action"],
  kind: string,
  name: string,
  more: Partial<Resource> = {},
): Resource {
  return { apiVersion: "v1", kind, namespace: "shop", name, action, changes: [], ...more };
}

export function application(
  name: string,
  resources: Resource[],
  more: Partial<ApplicationPlan> = {},
): ApplicationPlan {
  const planned = { outcome: "planned", cluster: "prod-eu", restsOn: "git" } as const;
  return { namespace: "argocd", name, ...planned, resources, unchanged: 1, unsatisfied: [], ...more };
}

export function failed(name: string, message: string, more: Partial<ApplicationPlan> = {}): ApplicationPlan {
  return application(name, [], { outcome: "failed", message, restsOn: undefined, unchanged: 0, ...more });
}

export function planOf(applications: ApplicationPlan[], more: Partial<Plan> = {}): Plan {
  const [base, head] = ["1b2c3d4".padEnd(40, "0"), "4f2a9c1".padEnd(40, "0")];
  return { base, head, applications, ...totalsOf(applications), unread: [], notes: [], ...more };
}

/** One of everything. */
export const SHOP: Resource[] = [
  resource("create", "Database", "orders", {
    changes: [
      change("spec", undefined, {
        engine: "postgres",
        users: [{ name: "web", roles: ["read", "write"] }],
        init: "create table a;\ncreate table b;\n",
      }),
    ],
  }),
  resource("update", "Deployment", "web", {
    changes: [
      change("spec.replicas", 2, 4),
      change("spec.paused", true, undefined),
      change("spec.env", ["a", "b"], ["b", "a"], { type: "reorder" }),
    ],
    unstable: ["metadata.annotations.checksum"],
  }),
  resource("update", "Secret", "api", {
    changes: [{ path: "data.token", steps: [], type: "change", secret: true }],
  }),
  resource("update", "ConfigMap", "nginx", {
    changes: [
      {
        path: "data.conf",
        steps: [],
        type: "change",
        lines: ["@@ -1,2 +1,2 @@", " /health", "-port 80", "+port 81"],
      },
    ],
  }),
  resource("replace", "Service", "cache", {
    changes: [
      change("spec.clusterIP", "10.96.0.12", "None", { forces: { action: "replace", reason: "immutable" } }),
    ],
    replacement: { sync: "fails", remedy: "set Force=true,Replace=true" },
  }),
  resource("may-replace", "ConfigMap", "db", {
    changes: [
      change("data.host", "db-0", undefined, {
        type: "change",
        waitsFor: ["Database shop/orders is ready"],
        forces: { action: "may-replace", reason: "immutable" },
      }),
    ],
    replacement: { sync: "recreates" },
  }),
  resource("delete", "PersistentVolumeClaim", "data", { dataAtRisk: "its volume" }),
  resource("delete", "CronJob", "report", { removal: { fate: "left", reason: "it has Prune=false" } }),
  resource("update", "Job", "migrate", { hook: ["PreSync"] }),
];
