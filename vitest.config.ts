import { availableParallelism } from "node:os";
import { defineConfig, type TestUserConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

export const COMMON = {
  setupFiles: "test/support/setup.ts",
  // These end a test that hangs. They say nothing of speed, so a busy machine must not reach them.
  testTimeout: 300_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 60_000 } },
  // No test may reach AWS, whatever the machine's own settings are.
  env: {
    AWS_ACCESS_KEY_ID: "dummy",
    AWS_SECRET_ACCESS_KEY: "dummy",
    AWS_REGION: "us-east-1",
    AWS_ENDPOINT_URL: "http://127.0.0.1:1",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  },
} satisfies TestUserConfig;

const tier = (name: string, options: TestUserConfig = {}) => ({
  test: { ...COMMON, name, include: [`test/${name}/**/*.test.ts`], ...options },
});

/** Quick failures come first. After them the longest files start, so that no core is left waiting for one at the end. */
const ORDER = ["unit", "slow", "cluster", "service"];

class ByTier extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ project }: TestSpecification) => ORDER.indexOf(project.name);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // vitest's default leaves a core idle, which on two cores doubles the time.
    maxWorkers: availableParallelism(),
    sequence: { sequencer: ByTier },
    projects: [
      // Without a PATH, a unit test that runs a program fails on every machine.
      tier("unit", { env: { ...COMMON.env, PATH: "" } }),
      tier("service"),
      tier("cluster"),
      tier("slow"),
    ],
  },
});
