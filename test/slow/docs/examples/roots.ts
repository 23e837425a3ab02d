import { expect } from "vitest";
import { SHOP } from "../../../support/docs/desk.ts";
import { PROD } from "../../../support/docs/servers.ts";
import { application, configMap, stream } from "../../../support/fixtures.ts";
import { AUTOMATED, chart } from "../../../support/plan.ts";

const shop = (path) => application("shop", { repoURL: SHOP, path });

const CLAIM = {
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
};

export const examples = [
  {
    page: "docs/ci.md",
    blocks: ["--out markdown"],
    async run(desk, command) {
      await desk.push({ "apps/shop.yaml": shop("shop"), "shop/a.yaml": configMap("a") });
      desk.write({ "shop/a.yaml": configMap("a", { k: "1" }) });
      await desk.run(command);
      for (const shown of await desk.run("cat ../plan.md\ncat ../plan.html"))
        expect(shown).toContain("1 update");
    },
  },
  {
    page: "docs/checks.md",
    blocks: ["failOn:"],
    async run(desk, config) {
      await desk.push({
        "driftgate.yaml": config,
        "apps/shop.yaml": application("shop", { repoURL: SHOP, path: "shop" }, AUTOMATED),
        "shop/a.yaml": stream(configMap("a"), CLAIM),
      });
      desk.write({ "shop/a.yaml": configMap("a") });
      const [shown] = await desk.run("driftgate plan");
      expect(shown).toContain("The orders moved to the managed database.");
    },
  },
  {
    page: "docs/roots.md",
    blocks: ["installations:"],
    needs: ["helm"],
    async run(desk, config) {
      await desk.push({
        "driftgate.yaml": config,
        ...chart("environments", stream(shop("{{ .Values.path }}"))),
        "environments/values-prod.yaml": "path: shop",
        "ci/prod-clusters.yaml": PROD,
        "clusters/staging/shop.yaml": shop("shop"),
        "shop/a.yaml": configMap("a"),
      });
      desk.write({ "shop/a.yaml": configMap("a", { k: "1" }) });
      const [shown] = await desk.run("driftgate plan");
      expect(shown).toContain("shop on prod (prod), shop on in-cluster (staging)");
    },
  },
  {
    page: "docs/roots.md",
    blocks: ["driftgate init"],
    async run(desk, commands) {
      await desk.push({ "apps/shop.yaml": shop("shop") });
      expect(await desk.run(commands)).toEqual([
        expect.stringContaining("- apps"),
        expect.stringContaining("Wrote driftgate.yaml"),
      ]);
    },
  },
];
