// The action and the GitLab template, with the real npm. test/service/cli/ci.test.ts has what they do once installed.

import { join } from "node:path";
import { expect, test } from "vitest";
import { runAction, runTemplate, settings, startPullRequest } from "../support/ci-runners.ts";
import { NPM_ENVIRONMENT, snapshotRepository } from "../support/installs.ts";
import { temporaryFolder } from "../support/repositories.ts";

const PLANNED = { code: 0, report: expect.stringContaining("2 update") };

test("the action builds driftgate, and its next run needs no npm", async () => {
  const forge = await startPullRequest("github");
  const request = await forge.push(settings("debug"));
  const cache = temporaryFolder();
  expect(await runAction(request, { cache, env: NPM_ENVIRONMENT })).toMatchObject(PLANNED);
  expect(await runAction(request, { cache, npm: "exit 1" })).toMatchObject(PLANNED);
  expect(forge.own()).toHaveLength(1);
});

test("the template installs driftgate from Git", async () => {
  const source = join(temporaryFolder(), "driftgate");
  await snapshotRepository(source);
  const forge = await startPullRequest("gitlab");
  const variables = { DRIFTGATE_PACKAGE: `git+file://${source}` };
  const job = await runTemplate(await forge.push(settings("debug")), { variables, env: NPM_ENVIRONMENT });
  expect(job).toMatchObject(PLANNED);
  expect(forge.own()).toHaveLength(1);
});
