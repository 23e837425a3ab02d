import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openRegistries } from "../../../lib/adapters/registries/registries.ts";
import {
  accessTo,
  createPrivateOwner,
  filesIn,
  packageAccount,
  packageChart,
  publishChart,
  pushArtifact,
  pushChart,
  withHelm,
} from "../../support/charts.ts";
import { startGitea } from "../../support/gitea.ts";
import { describeWith, programs } from "../../support/programs.ts";
import { CANARY, failureOf } from "../../support/remote-generators.ts";

const VERSIONS = ["1.0.0", "1.2.0+build.7", "1.10.0", "2.0.0-rc.1"];
const LONG_NAME = `templates/${"long-".repeat(30)}.yaml`;

describeWith("gitea", "helm")("Gitea's chart repository and registry", () => {
  let gitea;
  const [open, closed] = [{}, {}];
  const registries = (secret?) => openRegistries(accessTo([gitea.url], { [gitea.url]: secret }));

  beforeAll(async () => {
    const packaged = VERSIONS.map((version) =>
      packageChart("web", version, { "values.yaml": `is: ${version}`, [LONG_NAME]: "# long" }),
    );
    gitea = await startGitea(programs);
    const archives = await Promise.all(packaged);
    for (const archive of archives) {
      open.http = await publishChart(gitea, archive);
      open.oci = await pushChart(gitea, archive, { path: "team/charts" });
    }
    const owner = await createPrivateOwner(gitea);
    closed.http = await publishChart(gitea, archives[0], { owner });
    closed.oci = await pushChart(gitea, archives[0], { owner });
  });
  afterAll(() => gitea?.stop());

  test.each([
    { range: "*", want: "1.10.0" },
    { range: "~1.2", want: "1.2.0+build.7" },
    { range: ">=1.0.0-0", want: "2.0.0-rc.1" },
    { range: "1.x, !=1.10.0", want: "1.2.0+build.7" },
    { range: "0.1 - 1.1 || 3.x", want: "1.0.0" },
  ])("$range is $want in both, as it is for helm pull", async ({ range, want }) => {
    const pulled = await withHelm(async (helm, folder) => {
      await helm("pull", "web", "--repo", open.http, "--version", range);
      return readdirSync(folder);
    });
    expect(pulled).toContain(`web-${want}.tgz`);
    for (const repoURL of [open.http, open.oci]) {
      expect(await registries().resolveChart(repoURL, "web", range)).toBe(want);
      expect(await filesIn(await registries().chart(repoURL, "web", want))).toEqual({
        "Chart.yaml": expect.stringContaining(`version: ${want}`),
        "values.yaml": `is: ${want}`,
        [LONG_NAME]: "# long",
      });
    }
  });

  test("every spelling of a chart gives the same tree", async () => {
    const { root } = await registries().chart(`${open.http}/`, "web", "1.0.0");
    const host = new URL(gitea.url).host;
    for (const [repoURL, chart] of [
      [`oci://${open.oci}/`, "web"],
      [host, `${gitea.owner}/team/charts/web`],
    ])
      expect((await registries().chart(repoURL, chart, "1.0.0")).root).toBe(root);
    const source = `oci://${open.oci}/web`;
    const digest = await registries().resolveArtifact(source, "<1.1");
    expect((await registries().artifact(source, digest)).root).toBe(root);
  });

  test.each(["http", "oci"])("a private chart over %s needs the right password", async (kind) => {
    const account = await packageAccount(gitea);
    const allowed = registries(account);
    expect(await allowed.resolveChart(closed[kind], "web", "*")).toBe("1.0.0");
    expect(await filesIn(await allowed.chart(closed[kind], "web", "1.0.0"))).toHaveProperty(["values.yaml"]);
    expect(await failureOf(registries().chart(closed[kind], "web", "1.0.0"))).toMatch(
      /^unavailable: .*HTTP 401: .*no credentials are registered/,
    );
    const wrong = registries({ ...account, password: CANARY });
    expect(await failureOf(wrong.chart(closed[kind], "web", "1.0.0"))).toMatch(
      /^unavailable: .*HTTP 401: the registered credentials were refused/,
    );
  });

  test.each(["http", "oci"])("what is missing over %s is a failure", async (kind) => {
    expect(await failureOf(registries().resolveChart(open[kind], "web", "^3"))).toMatch(
      /^invalid-input: .*no version of web matches \^3$/,
    );
    expect(await failureOf(registries().chart(open[kind], "web", "3.0.0"))).toMatch(
      /^unavailable: .*3\.0\.0/,
    );
    expect(await failureOf(registries().chart(open[kind], "absent", "1.0.0"))).toMatch(
      /^unavailable: .*absent/,
    );
  });

  test("an artifact is found by tag, range and digest", async () => {
    const old = await pushArtifact(gitea, "shop/manifests", "v1.0.0", { "app/a.yaml": "old" });
    const { repoURL, digest } = await pushArtifact(gitea, "shop/manifests", "v1.1.0", {
      "app/a.yaml": "new",
    });
    expect(await registries().resolveArtifact(repoURL, "v1.0.0")).toBe(old.digest);
    expect(await registries().resolveArtifact(repoURL, "^1")).toBe(digest);
    expect(await registries().resolveArtifact(repoURL, digest)).toBe(digest);
    expect(await filesIn(await registries().artifact(repoURL, old.digest))).toEqual({ "app/a.yaml": "old" });
  });
});
