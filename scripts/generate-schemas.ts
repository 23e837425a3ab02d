import { writeFileSync } from "node:fs";
import { startKubernetes } from "../test/support/kubernetes.ts";
import { succeeded } from "../test/support/processes.ts";
import { provisionPrograms } from "../test/support/tools.ts";
import { builtinSchemasModule } from "./builtin-schemas.ts";

const { kubectl, stop } = await startKubernetes(provisionPrograms().found);
try {
  const text = await builtinSchemasModule(async (path) => succeeded(await kubectl(["get", "--raw", path])));
  writeFileSync(new URL("../lib/kube/schema/builtin-schemas.generated.ts", import.meta.url), text);
} finally {
  await stop();
}
