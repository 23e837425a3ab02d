import { decodeText } from "../../lib/kube/yaml/text.ts";
import { checkup } from "../../lib/service/queries/checkup/checkup.ts";
import { listTracked } from "../../lib/service/registry/list.ts";
import {
  allowHosts,
  type RegisterPorts,
  register,
  registerImport,
} from "../../lib/service/registry/register.ts";
import { unregister } from "../../lib/service/registry/unregister.ts";
import { hasEnded } from "../../lib/service/runs/runs.ts";
import { json } from "../http.ts";
import { runReply } from "../run-reply.ts";
import { type Route, wholeNumberIn } from "./routing/route.ts";

export function resourceRoutes(ports: RegisterPorts): Route[] {
  return [
    {
      method: "POST",
      path: /^\/api\/resources$/,
      handle: async (request) => runReply(await register(ports, decodeText(request.body, "body"))),
    },
    {
      method: "GET",
      path: /^\/api\/resources$/,
      handle: async (request) => json(200, await listTracked(ports.store, wholeNumberIn(request, "offset"))),
    },
    {
      method: "POST",
      path: /^\/api\/imports$/,
      handle: async (request) => runReply(await registerImport(ports, decodeText(request.body, "body"))),
    },
    {
      method: "POST",
      path: /^\/api\/removals$/,
      async handle(request) {
        const removal = await unregister(ports, decodeText(request.body, "body"));
        return json(removal.run && !hasEnded(removal.run) ? 202 : 200, removal);
      },
    },
    {
      method: "POST",
      path: /^\/api\/hosts$/,
      handle: async (request) => runReply(await allowHosts(ports, decodeText(request.body, "body"))),
    },
    { method: "GET", path: /^\/api\/checkup$/, handle: async () => json(200, await checkup(ports)) },
  ];
}
