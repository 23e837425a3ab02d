import { json, problem, type Reply, type Request } from "../../http.ts";

/** `handle` gets what the path's one group matched. */
export type Route = {
  method: string;
  path: RegExp;
  handle(request: Request, parameter: string): Promise<Reply>;
};

export function found(value: unknown, what: string): Reply {
  return value === undefined ? problem(404, `there is no ${what}`) : json(200, value);
}
