import { defineConfig } from "vitest/config";
import { COMMON } from "./vitest.config.ts";

export default defineConfig({
  test: {
    ...COMMON,
    // The adapters' contracts run a second time here, on moto.
    include: ["test/aws/**/*.test.ts", "test/service/adapters/{store,queue,secrets}.test.ts"],
    globalSetup: "test/aws/support/global-setup.ts",
    // moto answers one request at a time, and the adapters give up on a slow answer.
    fileParallelism: false,
  },
});
