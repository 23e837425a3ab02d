import * as z from "zod";
import { isObject, type JsonObject } from "../../base/json.ts";
import { customKind, type Kind, type KindSummary, withSchema } from "../../kube/catalog.ts";
import { splitApiVersion } from "../../kube/manifest.ts";
import { schemaInDocument } from "../../kube/openapi-document.ts";
import { readReply } from "../http/client.ts";
import type { ReadPath } from "./capabilities.ts";

const resourceListShape = z.lazy(() =>
  z.object({
    resources: z.array(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean() })).nullable(),
  }),
);

const documentShape = z.lazy(() =>
  z.custom<JsonObject>((value) => isObject(value) && isObject(value.components), "expected OpenAPI v3"),
);

function pathOfVersion(apiVersion: string): string[] {
  const { group, version } = splitApiVersion(apiVersion);
  return group ? ["apis", group, version] : ["api", version];
}

/** By name, the kinds that discovery lists in one group and version. */
export async function readServed(read: ReadPath, apiVersion: string): Promise<Map<string, KindSummary>> {
  const listed = await read(pathOfVersion(apiVersion), { tolerated: [404] });
  const resources = listed.status === 404 ? [] : (readReply(listed, resourceListShape).resources ?? []);
  return new Map(
    resources
      .filter(({ name }) => !name.includes("/"))
      .map(({ name: plural, kind, namespaced }) => {
        const statusSubresource = resources.some(({ name }) => name === `${plural}/status`);
        return [kind, { plural, namespaced, statusSubresource }];
      }),
  );
}

/** Uses discovery and OpenAPI, which any authenticated user may read. Reading a CRD needs a permission. */
export async function readKinds(read: ReadPath, apiVersion: string): Promise<Map<string, Kind>> {
  const served = await readServed(read, apiVersion);
  if (served.size === 0) return new Map();
  // OpenAPI lags behind discovery, and an extension server need not publish any.
  const published = await read(["openapi", "v3", ...pathOfVersion(apiVersion)], { tolerated: [404] });
  const document = published.status === 404 ? {} : readReply(published, documentShape);

  return new Map(
    [...served].map(([kind, summary]) => {
      const schema = schemaInDocument(document, { apiVersion, kind });
      return [kind, schema ? customKind(summary, schema) : withSchema(summary, undefined)];
    }),
  );
}
