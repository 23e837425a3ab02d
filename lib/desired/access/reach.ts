import type { ReachPorts } from "../../service/ports/ports.ts";
import type { Fleet } from "../../service/state/fleet.ts";
import { allowedOriginsOf } from "./hosts.ts";
import { openRepositories, type Repositories } from "./repositories.ts";

/** What is registered, and what may be read because of it. */
export type Reach = {
  readonly fleet: Fleet;
  readonly allowedOrigins: ReadonlySet<string>;
  readonly repositories: Repositories;
};

export function openReach(ports: ReachPorts, fleet: Fleet): Reach {
  const allowedOrigins = allowedOriginsOf(fleet);
  return { fleet, allowedOrigins, repositories: openRepositories(ports, fleet, allowedOrigins) };
}
