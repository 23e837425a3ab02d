// The first `npm run test:aws` would install these by itself. `.ci/run` does it earlier, while the other tests run.
import {
  installRuntimeClient,
  installRuntimeEmulator,
  installSamAndMoto,
} from "../../../scripts/aws-tools/install.ts";

await Promise.all([installSamAndMoto(), installRuntimeEmulator(), installRuntimeClient()]);
