import type { ClusterAccess, Collection } from "../../argo/appset/generators/remote-inputs.ts";
import { Failure } from "../../base/failure.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Lua } from "../../base/lua.ts";
import type { Ports } from "./ports.ts";

/** The API server understood a write and said no. Its message may quote the object, secrets included. */
export class Refused extends Failure {
  readonly status: number;
  /** The `Status`'s reason, such as `Invalid`, `Conflict` or `Forbidden`, and the fields that its causes name. */
  readonly reason: string;
  readonly fields: readonly string[];

  constructor(message: string, details: Pick<Refused, "status" | "reason" | "fields">) {
    super("invalid-input", message);
    this.status = details.status;
    this.reason = details.reason;
    this.fields = details.fields;
  }
}

export type WriteOptions = {
  readonly dryRun?: boolean;
  /** The server drops an unknown field of a creation or a patch. It always refuses one in an apply. */
  readonly ignoresUnknownFields?: boolean;
};

/**
 * Writes as `FIELD_MANAGER`, and gives the object as the server stored it. A method throws Refused for a 4xx other
 * than 401 and 429, and an `unavailable` Failure if the cluster could not be asked.
 */
export type ClusterWriter = {
  /** Undefined if the cluster has no such object, or does not serve its type. */
  get(collection: Collection, name: string): Promise<JsonObject | undefined>;
  /** Server-side apply, which takes conflicting fields by force and refuses unknown ones. */
  apply(
    collection: Collection,
    name: string,
    object: JsonObject,
    options?: WriteOptions,
  ): Promise<JsonObject>;
  create(collection: Collection, object: JsonObject, options?: WriteOptions): Promise<JsonObject>;
  /** A JSON merge patch. Undefined if there is no such object. */
  patch(
    collection: Collection,
    name: string,
    patch: JsonObject,
    options?: WriteOptions & { readonly subresource?: "status" },
  ): Promise<JsonObject | undefined>;
  /** Only the object with this `uid`. False if there is no such object. */
  delete(
    collection: Collection,
    name: string,
    options: WriteOptions & {
      readonly uid: string;
      readonly propagation?: "Foreground" | "Background" | "Orphan";
    },
  ): Promise<boolean>;
};

export type OpenClusterWriter = (access: ClusterAccess) => ClusterWriter;

export type SyncPorts = Ports & { readonly openClusterWriter: OpenClusterWriter; readonly lua: Lua };
