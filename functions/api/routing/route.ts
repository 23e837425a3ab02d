import { DEFAULT_NAMESPACE } from "../../../lib/argo/application/metadata.ts";
import { invalidInput } from "../../../lib/base/failure.ts";
import { applicationId } from "../../../lib/kube/identity.ts";
import { decodeText } from "../../../lib/kube/yaml/text.ts";
import { json, problem, type Reply, type Request } from "../../http.ts";

export type Route = {
  readonly method: "GET" | "POST" | "DELETE";
  readonly path: RegExp;
  /** `parameter` is what the path's one group matched. */
  handle(request: Request, parameter: string): Promise<Reply>;
};

/** `path` is a regular expression for all that follows `/api/`. */
export function route(method: Route["method"], path: string, handle: Route["handle"]): Route {
  return { method, path: new RegExp(`^/api/${path}$`), handle };
}

export const bodyText = ({ body }: Request) => decodeText(body, "body");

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
  return route("GET", `${kind}s/([^/]+)${suffix}`, async (request, name) => {
    const { id, isPossible } = namedIn(request, name);
    return found(isPossible ? await read(id, request) : undefined, `${missing}${kind} ${id}`);
  });
}

/** A route below one cluster. A cluster's name may hold slashes, as an EKS ARN does. */
export function clusterRoute(
  method: Route["method"],
  suffix: string,
  answer: (request: Request, name: string) => Promise<unknown>,
): Route {
  return route(method, `clusters/(.+)/${suffix}`, async (request, name) =>
    found(await answer(request, name), `cluster named ${JSON.stringify(name)}`),
  );
}
