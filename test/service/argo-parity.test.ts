// Replays what the real Argo CD did (`npm run test:argo`) against the plan. See docs/parity.md.

import { readdirSync } from "node:fs";
import { beforeAll, expect, test, vi } from "vitest";
import { RECORDINGS } from "../argo/recording.ts";
import { replay } from "../argo/replay/replay.ts";
import { SCENARIOS } from "../argo/scenarios/index.ts";
import { describeWith, RENDERER_PATH } from "../support/programs.ts";

test("there is one recording for each scenario", () => {
  expect(readdirSync(RECORDINGS).sort()).toEqual(SCENARIOS.map(({ name }) => `${name}.yaml`).sort());
});

test("a scenario that changed after it was recorded fails", async () => {
  expect(await replay({ ...SCENARIOS[0], digest: "another" })).toEqual([expect.stringContaining("is stale")]);
});

describeWith("helm", "kustomize")("the plan agrees with Argo CD", () => {
  beforeAll(() => {
    vi.stubEnv("PATH", RENDERER_PATH);
    return () => vi.unstubAllEnvs();
  });

  test.for(SCENARIOS.map((scenario) => [scenario.name, scenario]))("%s", async ([, scenario]) => {
    expect(await replay(scenario)).toEqual([]);
  });
});
