import { expect, test } from "vitest";
import { applyMergePatch } from "../../lib/base/merge-patch.ts";
import { application, configMap, review, stream } from "../support/fixtures.ts";
import { startForge } from "../support/repositories.ts";
import { startService } from "../support/service.ts";

const INSTANCE = "app.kubernetes.io/instance";
const TRACKING_ID = "argocd.argoproj.io/tracking-id";
const marked = configMap(
  "marked",
  { v: "1" },
  { labels: { [INSTANCE]: "chart", team: "a" }, annotations: { [TRACKING_ID]: "copied" } },
);
const endpoints = { apiVersion: "v1", kind: "Endpoints", metadata: { name: "db", labels: { team: "a" } } };

async function start() {
  const [service, repository] = [await startService(), await (await startForge()).repository()];
  await repository.commit({ "shop/all.yaml": stream(marked, endpoints) });
  await service.register(application("shop", { repoURL: repository.url, path: "shop" }));
  return {
    service,
    set: (data) => service.register(configMap("argocd-cm", data, { namespace: "argocd" })),
    async allows(object, metadata, more = {}) {
      return (await service.admit(review(object, applyMergePatch(object, { metadata }), more))).allowed;
    },
  };
}

test("the keys by which Argo CD tracks an object are not Git's, whatever the manifest says", async () => {
  const { set, allows } = await start();
  const verdicts = async () => [
    await allows(marked, { annotations: { [TRACKING_ID]: "shop:/ConfigMap:shop/marked" } }),
    await allows(marked, { labels: { [INSTANCE]: "shop" } }),
    await allows(marked, { labels: { team: "b" } }),
  ];
  expect(await verdicts()).toEqual([true, false, false]);
  await set({ "application.resourceTrackingMethod": "annotation+label" });
  expect(await verdicts()).toEqual([true, true, false]);
});

test("an object of an excluded kind is not guarded, for as long as it is excluded", async () => {
  const { service, set, allows } = await start();
  const verdicts = async () => [
    await allows(endpoints, { labels: { team: "b" } }, { resource: { group: "", resource: "endpoints" } }),
    await allows(marked, { labels: { team: "b" } }),
  ];
  // A stock installation excludes Endpoints.
  expect(await verdicts()).toEqual([true, false]);
  await set({ "resource.exclusions": "[{ apiGroups: [''], kinds: [ConfigMap] }]" });
  expect(await verdicts()).toEqual([false, true]);
  expect(await service.claims("marked")).toEqual([]);
});
