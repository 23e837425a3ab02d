import { hasEnded, type Run } from "../lib/service/runs/runs.ts";
import { json, type Reply } from "./http.ts";

export function runReply(run: Run): Reply {
  return hasEnded(run) ? json(200, run) : json(202, run, { location: `/api/runs/${run.id}` });
}
