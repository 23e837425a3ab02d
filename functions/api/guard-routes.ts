import { invalidInput } from "../../lib/base/failure.ts";
import { decodeText } from "../../lib/kube/yaml/text.ts";
import { type PauseSubject, pause, resume } from "../../lib/service/access/pauses.ts";
import { blame } from "../../lib/service/queries/blame.ts";
import { applicationOverview, fleetOverview } from "../../lib/service/queries/overview.ts";
import type { IngestPorts } from "../../lib/service/runs/runs.ts";
import { json } from "../http.ts";
import { found, namedRoute, type Route, wholeNumberIn } from "./routing/route.ts";

export function guardRoutes(ports: IngestPorts): Route[] {
  const pausing = [
    {
      method: "POST",
      act: (named: PauseSubject, body: Buffer) => pause(ports, named, decodeText(body, "body")),
    },
    { method: "DELETE", act: (named: PauseSubject) => resume(ports, named) },
  ];
  return [
    {
      method: "GET",
      path: /^\/api\/status$/,
      handle: async (request) => json(200, await fleetOverview(ports, wholeNumberIn(request, "offset"))),
    },
    namedRoute("application", "/overview", (id) => applicationOverview(ports, id)),
    ...pausing.flatMap(({ method, act }): Route[] => [
      {
        ...namedRoute("application", "/pause", (application, { body }) => act({ application }, body)),
        method,
      },
      {
        method,
        path: /^\/api\/clusters\/(.+)\/pause$/,
        handle: async ({ body }, clusterName) =>
          found(await act({ clusterName }, body), `cluster named ${JSON.stringify(clusterName)}`),
      },
    ]),
    {
      method: "GET",
      path: /^\/api\/blame$/,
      async handle({ query: { kind, name, namespace, cluster } }) {
        if (!kind || !name) throw invalidInput("kind and name are required");
        const place = [namespace && ` in namespace ${namespace}`, cluster && ` on ${cluster}`]
          .filter(Boolean)
          .join("");
        return found(
          await blame(ports.store, { kind, name, namespace, cluster }),
          `${kind}/${name}${place} that Git owns`,
        );
      },
    },
  ];
}
