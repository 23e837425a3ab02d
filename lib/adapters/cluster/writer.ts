import { FIELD_MANAGER } from "../../argo/application/guard-settings.ts";
import type { Collection } from "../../argo/appset/generators/remote-inputs.ts";
import { type JsonObject, stringifyJson, textAt } from "../../base/json.ts";
import { safeAsYaml } from "../../render/renderer/job.ts";
import type { OpenClusterWriter, WriteOptions } from "../../service/ports/cluster-writer.ts";
import { type HttpReply, type Query, urlBelow } from "../http/client.ts";
import { readReply } from "../http/reply.ts";
import { readClusterConfig } from "./config.ts";
import { objectShape, openConnection, pathOf } from "./connection.ts";
import { expectAccepted } from "./write-errors.ts";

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

function queryOf({ dryRun }: WriteOptions = {}): Query {
  return { fieldManager: FIELD_MANAGER, fieldValidation: "Strict", dryRun: dryRun ? "All" : undefined };
}

function objectIn(reply: HttpReply): JsonObject {
  return readReply(expectAccepted(reply), objectShape);
}

function objectIfFound(reply: HttpReply): JsonObject | undefined {
  return reply.status === 404 ? undefined : objectIn(reply);
}
