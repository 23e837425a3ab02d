import { get } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { pullRequestGenerator } from "../../../lib/argo/appset/generators/pull-request.ts";
import { scmProviderGenerator } from "../../../lib/argo/appset/generators/scm-provider.ts";
import { startGitea } from "../../support/gitea.ts";
import { describeWith, programs } from "../../support/programs.ts";
import { CANARY, contextWith, failureOf, TOKEN_REF } from "../../support/remote-generators.ts";
import { serve } from "../../support/repositories.ts";

describeWith("gitea")("generators on a real Gitea", () => {
  const BRANCH = "Fix/Größe#1";
  let gitea, token, web, head;

  const run = (generator, block, spec = {}, secret = token) =>
    generator.generate(
      { gitea: { api: `${gitea.url}/`, owner: "shop", tokenRef: TOKEN_REF, ...block }, ...spec },
      contextWith({ secrets: { forge: { token: secret } } }),
    );
  const pulls = (block, ...more) => run(pullRequestGenerator, { repo: "web", ...block }, ...more);
  const scan = async (...args) =>
    (await run(scmProviderGenerator, ...args)).map((row) => `${row.repository}@${row.branch}`);

  beforeAll(async () => {
    gitea = await startGitea(programs);
    token = await gitea.token("read:repository", "read:organization", "read:issue");
    const { api } = gitea;
    const create = (name, more) =>
      api("/orgs/shop/repos", { name, default_branch: "main", auto_init: true, ...more });
    await api("/orgs", { username: "shop" });
    web = await create("web", { private: true });
    await create("empty", { auto_init: false });
    await create("old");
    await api("/repos/shop/old", { archived: true }, "PATCH");
    await create("before");
    await api("/repos/shop/before", { name: "docs" }, "PATCH");

    const label = await api("/repos/shop/web/labels", { name: "preview", color: "#ffffff" });
    const change = async (branch, path, labels = []) => {
      const { commit } = await api(`/repos/shop/web/contents/${path}`, { content: "", new_branch: branch });
      await api("/repos/shop/web/pulls", { head: branch, base: "main", title: `Add ${path}`, labels });
      return commit.sha;
    };
    head = await change(BRANCH, "k8s/web.yaml", [label.id]);
    await change("plain", "notes.txt");
    await change("dropped", "k8s/off");
    await api("/repos/shop/web/pulls/3", { state: "closed" }, "PATCH");
  });
  afterAll(() => gitea?.stop());

  test("pullRequest lists the open ones, by label too", async () => {
    expect((await pulls({})).map(({ number }) => number)).toEqual(["1", "2"]);
    expect(await pulls({ labels: ["preview"] })).toEqual([
      {
        number: "1",
        title: "Add k8s/web.yaml",
        author: gitea.owner,
        branch: BRANCH,
        branch_slug: "fix-grosse-1",
        target_branch: "main",
        target_branch_slug: "main",
        head_sha: head,
        head_short_sha: head.slice(0, 8),
        head_short_sha_7: head.slice(0, 7),
        labels: ["preview"],
      },
    ]);
  });

  test("pullRequest follows a renamed repository, and tells a missing one from a wrong token", async () => {
    const tolerant = { continueOnRepoNotFoundError: true };
    expect(await pulls({ repo: "before" })).toEqual([]);
    expect(await failureOf(pulls({ repo: "gone" }))).toContain('"shop/gone" does not exist');
    expect(await failureOf(pulls({ tokenRef: null }))).toContain("or it needs a tokenRef");
    expect(await pulls({ repo: "gone" }, tolerant)).toEqual([]);
    expect(await failureOf(pulls({}, tolerant, CANARY))).toContain("HTTP 401");
  });

  test("scmProvider lists what the token can see", async () => {
    expect(await scan({})).toEqual(["docs@main", "old@main", "web@main"]);
    expect(await scan({ tokenRef: null, excludeArchivedRepos: true })).toEqual(["docs@main"]);
    expect(await failureOf(scan({ owner: "gone" }))).toContain("/api/v1/orgs/gone/repos: HTTP 404");
    expect(await failureOf(scan({}, {}, CANARY))).toContain("HTTP 401");
  });

  test("scmProvider filters by label, file and directory", async () => {
    const filters = [{ labelMatch: "^preview$" }, { pathsExist: ["k8s/"], pathsDoNotExist: ["k8s/off"] }];
    expect(
      await run(scmProviderGenerator, { allBranches: true }, { filters, cloneProtocol: "https" }),
    ).toEqual([
      {
        organization: "shop",
        repository: "web",
        repository_id: `${web.id}`,
        url: `${gitea.url}/shop/web`,
        branch: BRANCH,
        branchNormalized: "fix-gr--e-1",
        sha: head,
        short_sha: head.slice(0, 8),
        short_sha_7: head.slice(0, 7),
        labels: "preview",
      },
    ]);
  });

  test("both read every page, behind a proxy whose address Gitea's links do not name", async () => {
    await gitea.api("/repos/shop/docs/labels", { name: "a", color: "#ffffff" });
    await gitea.api("/repos/shop/docs/labels", { name: "b", color: "#ffffff" });
    const secondPages = new Set();
    // It shrinks the pages to one item, as a low MAX_RESPONSE_ITEMS would.
    const proxy = await serve((request, response) => {
      const url = new URL(request.url, gitea.url);
      url.searchParams.set("limit", "1");
      if (url.searchParams.get("page") === "2") secondPages.add(url.pathname.split("/").at(-1));
      get(url, { headers: { authorization: request.headers.authorization } }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
    });
    const scanAt = (api) => run(scmProviderGenerator, { api, allBranches: true });

    expect(await pulls({ api: proxy.url })).toEqual(await pulls({}));
    expect(await scanAt(proxy.url)).toEqual(await scanAt(gitea.url));
    expect([...secondPages].sort()).toEqual(["branches", "labels", "pulls", "repos"]);
  });
});
