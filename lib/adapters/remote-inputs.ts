import type { RemoteInputs } from "../argo/appset/generators/remote-inputs.ts";
import type { Clock } from "../service/ports/ports.ts";
import { createClusterClient } from "./cluster/client.ts";
import { createGitea } from "./forges/gitea.ts";
import { createGitHub } from "./forges/github.ts";
import { createGitLab } from "./forges/gitlab.ts";
import { SYSTEM_CLOCK } from "./forges/rate-limit.ts";
import { callPlugin } from "./plugin.ts";

const FORGES = { github: createGitHub, gitlab: createGitLab, gitea: createGitea };

/** `clock` times the waits for a forge's rate limit. */
export function createRemoteInputs(clock: Clock = SYSTEM_CLOCK): RemoteInputs {
  return {
    openForge: (access) => FORGES[access.kind](access, clock),
    callPlugin,
    openCluster: createClusterClient,
  };
}
