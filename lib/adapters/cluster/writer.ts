import * as z from "zod";
import { FIELD_MANAGER } from "../../argo/application/guard-settings.ts";
import type { Collection } from "../../argo/appset/generators/remote-inputs.ts";
import { unlessFailing } from "../../base/failure.ts";
import { type JsonObject, stringifyJson, textAt } from "../../base/json.ts";
import { safeAsYaml } from "../../render/renderer/job.ts";
import { type OpenClusterWriter, Refused, type WriteOptions } from "../../service/ports/cluster-writer.ts";
import {
  expectSuccess,
  type HttpReply,
  type Query,
  readReply,
  unavailableAt,
  urlBelow,
} from "../http/client.ts";
import { readClusterConfig } from "./config.ts";
import { objectShape, openConnection, pathOf, SECRET_AUTH_ADVICE } from "./connection.ts";

const VERBS = {
  apply: { method: "PATCH", type: "application/apply-patch+yaml" },
  create: { method: "POST", type: "application/json" },
  patch: { method: "PATCH", type: "application/merge-patch+json" },
  delete: { method: "DELETE", type: "application/json" },
} as const;

/** Writes to the Kubernetes API. `server` is normalised. Objects are sent as they are given. */
export const openClusterWriter: OpenClusterWriter = ({ server, config }) => {
  const connection = openConnection(readClusterConfig(config));

  function write(verb: keyof typeof VERBS, path: readonly string[], content: JsonObject, query?: Query) {
    const { method, type } = VERBS[verb];
    const url = urlBelow(server, path, query);
    // An apply is parsed as YAML.
    const body = safeAsYaml(stringifyJson(content));
    const headers = { "content-type": type };
    return connection.write({ method, url, headers, body });
  }

  async function get(collection: Collection, name: string) {
    return objectIfFound(await connection.read(urlBelow(server, pathOf(collection, name))));
  }

  return {
    get,

    async apply(collection, name, object, options) {
      const query = { ...queryOf(options), force: true };
      return objectIn(await write("apply", pathOf(collection, name), object, query));
    },

    async create(collection, object, options) {
      return objectIn(await write("create", pathOf(collection), object, queryOf(options)));
    },

    async patch(collection, name, patch, options) {
      const path = pathOf(collection, name, ...(options?.subresource ? [options.subresource] : []));
      return objectIfFound(await write("patch", path, patch, queryOf(options)));
    },

    async delete(collection, name, { uid, propagation, dryRun }) {
      // Given a body, the server ignores options in the query.
      const reply = await write("delete", pathOf(collection, name), {
        apiVersion: "v1",
        kind: "DeleteOptions",
        preconditions: { uid },
        ...(propagation && { propagationPolicy: propagation }),
        ...(dryRun && { dryRun: ["All"] }),
      });
      if (reply.status === 404) return false;
      // A failed UID precondition gives 409, but so do other conflicts. Read the object to tell them apart.
      if (reply.status === 409 && textAt(await get(collection, name), "metadata", "uid") !== uid)
        return false;
      expectAccepted(reply);
      return true;
    },
  };
};

const statusShape = z.lazy(() =>
  z.object({
    message: z.string().nullish(),
    reason: z.string().nullish(),
    details: z.object({ causes: z.array(z.object({ field: z.string().nullish() })).nullish() }).nullish(),
  }),
);

/** How server-side apply reports an unknown field, a wrong type or a repeated list key: with HTTP 500. */
const SCHEMA_MISMATCH = /^failed to create typed patch object/;
const FAILED_WEBHOOK = /failed calling webhook "([\w.-]+)"/;

function queryOf({ dryRun, ignoresUnknownFields }: WriteOptions = {}): Query {
  const fieldValidation = ignoresUnknownFields ? "Ignore" : "Strict";
  return { fieldManager: FIELD_MANAGER, fieldValidation, dryRun: dryRun ? "All" : undefined };
}

function objectIn(reply: HttpReply): JsonObject {
  return readReply(expectAccepted(reply), objectShape);
}

function objectIfFound(reply: HttpReply): JsonObject | undefined {
  return reply.status === 404 ? undefined : objectIn(reply);
}

/**
 * Returns a 2xx reply, and throws otherwise. Only a `Refused` error carries the server's message, which may
 * quote the object.
 */
function expectAccepted(reply: HttpReply): HttpReply {
  const { url, status } = reply;
  if (status < 400 || status === 401 || status === 429) return expectSuccess(reply, SECRET_AUTH_ADVICE);
  // A proxy in front of the API server answers with no Status.
  const { message, reason, details } = unlessFailing(() => readReply(reply, statusShape)) ?? {};
  const fields = [...new Set((details?.causes ?? []).flatMap(({ field }) => field || []))];
  const words = `${url.origin}${url.pathname}: ${message || `HTTP ${status}`}`;
  if (status < 500) throw new Refused(words, { status, reason: reason ?? "", fields });
  // A retry cannot help, so report the HTTP 500 as the 400 that creating the same object would get.
  if (SCHEMA_MISMATCH.test(message ?? ""))
    throw new Refused(words, { status: 400, reason: "BadRequest", fields });
  const webhook = FAILED_WEBHOOK.exec(message ?? "")?.[1];
  throw unavailableAt(
    url,
    `HTTP ${status}${webhook ? `: the cluster could not call webhook ${webhook}` : ""}`,
  );
}
