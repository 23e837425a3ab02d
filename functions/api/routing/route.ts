import { DEFAULT_NAMESPACE } from "../../../lib/argo/application/metadata.ts";
import { invalidInput } from "../../../lib/base/failure.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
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

export function wholeNumberIn({ query }: Request, name: string): number | undefined {
  const text = query[name];
  if (text !== undefined && !/^\d{1,15}$/.test(text)) throw invalidInput(`${name} must be a whole number`);
  return text === undefined ? undefined : Number(text);
}

// Namespace, slash and name.
const LONGEST_APPLICATION_ID = 253 + 1 + 253;

/** Rejects an id longer than any application's, which could also exceed the table's key size. */
export function isPossibleId(id: string): boolean {
  return id !== "" && Buffer.byteLength(id) <= LONGEST_APPLICATION_ID;
}

export function namedIn({ query }: Request, name: string): { id: string; isPossible: boolean } {
  const id = applicationId({ namespace: query.namespace || DEFAULT_NAMESPACE, name });
  return { id, isPossible: isPossibleId(id) };
}

/** A GET route for one application or set. `read` gets its id. `missing` describes what was not found, for the 404. */
export function namedRoute(
  kind: "application" | "applicationset",
  suffix: string,
  read: (id: string, request: Request) => Promise<unknown>,
  missing = "",
): Route {
  return {
    method: "GET",
    path: new RegExp(`^/api/${kind}s/([^/]+)${suffix}$`),
    async handle(request, name) {
      const { id, isPossible } = namedIn(request, name);
      return found(isPossible ? await read(id, request) : undefined, `${missing}${kind} ${id}`);
    },
  };
}
