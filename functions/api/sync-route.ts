import { decodeText } from "../../lib/kube/yaml/text.ts";
import type { IngestPorts } from "../../lib/service/runs/runs.ts";
import { requestSync } from "../../lib/service/sync/request.ts";
import { runReply } from "../run-reply.ts";
import { found, namedIn, type Route } from "./routing/route.ts";

export function syncRoute(ports: IngestPorts): Route {
  return {
    method: "POST",
    path: /^\/api\/applications\/([^/]+)\/sync$/,
    async handle(request, name) {
      const { id, isPossible } = namedIn(request, name);
      const run = isPossible ? await requestSync(ports, id, decodeText(request.body, "body")) : undefined;
      return run ? runReply(run) : found(undefined, `application ${id}`);
    },
  };
}
