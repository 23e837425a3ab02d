import { expect } from "vitest";
import { createLua } from "../../../../lib/adapters/lua/lua.ts";
import { toRuleSettings } from "../../../../lib/argo/installation/rule-settings.ts";
import { parseYaml } from "../../../../lib/kube/yaml/yaml.ts";
import { createHealthJudge } from "../../../../lib/sync/health/judge.ts";

export const examples = [
  {
    page: "docs/health.md",
    async run(_desk, settings) {
      const checks = toRuleSettings(parseYaml(settings, "block").data).healthChecks;
      const judge = createHealthJudge({ application: "argocd/shop", checks, lua: createLua(), now: () => 0 });
      const database = { apiVersion: "example.test/v1", kind: "Database" };
      expect(await judge.of(database)).toEqual({
        status: "Progressing",
        message: "waiting for the database",
      });
      expect(await judge.of({ ...database, status: { phase: "Ready" } })).toEqual({ status: "Healthy" });
    },
  },
];
