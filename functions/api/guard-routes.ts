import { invalidInput } from "../../lib/base/failure.ts";
import { pause, resume } from "../../lib/service/access/pauses.ts";
import { blame } from "../../lib/service/queries/blame.ts";
import { applicationOverview, fleetOverview } from "../../lib/service/queries/overview.ts";
import type { IngestPorts } from "../../lib/service/runs/runs.ts";
import { json, type Request } from "../http.ts";
import {
  bodyText,
  clusterRoute,
  found,
  namedRoute,
  type Route,
  route,
  wholeNumberIn,
} from "./routing/route.ts";

export function guardRoutes(ports: IngestPorts): Route[] {
  const pauseApplication = (application: string, request: Request) =>
    pause(ports, { application }, bodyText(request));
  return [
    route("GET", "status", async (request) =>
      json(200, await fleetOverview(ports, wholeNumberIn(request, "offset"))),
    ),
    namedRoute("application", "/overview", (id) => applicationOverview(ports, id)),
    { ...namedRoute("application", "/pause", pauseApplication), method: "POST" },
    {
      ...namedRoute("application", "/pause", (application) => resume(ports, { application })),
      method: "DELETE",
    },
    clusterRoute("POST", "pause", (request, clusterName) => pause(ports, { clusterName }, bodyText(request))),
    clusterRoute("DELETE", "pause", (_, clusterName) => resume(ports, { clusterName })),
    route("GET", "blame", async ({ query: { kind, name, namespace, cluster } }) => {
      if (!kind || !name) throw invalidInput("kind and name are required");
      const place = (namespace ? ` in namespace ${namespace}` : "") + (cluster ? ` on ${cluster}` : "");
      const blamed = await blame(ports.store, { kind, name, namespace, cluster });
      return found(blamed, `${kind}/${name}${place} that Git owns`);
    }),
  ];
}
