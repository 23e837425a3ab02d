import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import * as z from "zod";
import type { ClusterReader } from "../../argo/appset/generators/remote-inputs.ts";
import { Failure, invalidInput, within, withinAsync } from "../../base/failure.ts";
import { type JsonObject, stringifyJson } from "../../base/json.ts";
import { normaliseServer } from "../../kube/identity.ts";
import type { Manifest } from "../../kube/manifest.ts";
import type { ReadableCluster } from "../../plan/live/cluster.ts";
import { expectSuccess, readReply, urlBelow } from "../http/client.ts";
import type { Tls } from "../http/dispatcher.ts";
import { connectCluster } from "./client.ts";
import { openConnection, pathOf } from "./connection.ts";
import { type Identity, runExecPlugin } from "./exec-plugin.ts";
import {
  type ClusterEntry,
  type KubeconfigOptions,
  type Located,
  selectContext,
  type UserEntry,
} from "./kubeconfig-files.ts";

/** Read-only access to the cluster of one kubeconfig context. */
export type LiveCluster = ClusterReader &
  ReadableCluster & {
    readonly context: string;
    readonly clusterName: string;
    /** Normalised. */
    readonly server: string;
    /** Undefined if there is no such object. `namespace` is empty for a cluster-scoped one. */
    read(
      type: { readonly apiVersion: string; readonly plural: string },
      namespace: string,
      name: string,
    ): Promise<JsonObject | undefined>;
    /** The plural resource names that the cluster serves in a group version, such as `apps/v1`. */
    plurals(groupVersion: string): Promise<string[]>;
    /** Creates the object as a dry run. Returns the API server's warnings. */
    tryCreate(plural: string, object: Manifest): Promise<string[]>;
  };

const resourcesShape = z.object({ resources: z.array(z.object({ name: z.string() })) });

// A fleet's Applications are large, and there may be tens of thousands.
const LIST_LIMITS = { pageSize: 100, pages: 1000 };

// Refused, because ignoring these fields would authenticate as a different user.
const UNSUPPORTED = ["auth-provider", "username", "password", "as", "as-uid", "as-groups", "as-user-extra"];

/** Sends no request yet. Errors name files and fields, and never a credential. */
export async function openKubeconfig(options: KubeconfigOptions = {}): Promise<LiveCluster> {
  const { context, clusterName, cluster, user } = await selectContext(options);
  const server = within(cluster.place, () => normaliseServer(cluster.entry.server));
  const trust = await withinAsync(cluster.place, trustOf(cluster));
  // As in kubectl, credentials are sent only over HTTPS.
  const isSigningIn = user && server.startsWith("https:");
  const { token, client } = isSigningIn
    ? await withinAsync(user.place, identityOf(user, cluster.entry, trust))
    : {};
  const credentials = { token, tls: { ...trust, client } };
  const whose = `the credentials of context ${JSON.stringify(context)}`;
  const authAdvice = { 401: `the cluster does not accept ${whose}`, 403: `${whose} lack the permission` };
  const reader = connectCluster(server, credentials, authAdvice, LIST_LIMITS);
  const connection = openConnection(credentials);
  return {
    ...reader,
    context,
    clusterName,
    server,
    read: ({ apiVersion, plural }, namespace, name) =>
      reader.get({ apiVersion, plural, ...(namespace && { namespace }) }, name),

    async plurals(groupVersion) {
      const reply = await connection.read(urlBelow(server, ["apis", ...groupVersion.split("/")]));
      if (reply.status === 404) return [];
      return readReply(expectSuccess(reply, authAdvice), resourcesShape).resources.map(({ name }) => name);
    },

    async tryCreate(plural, object) {
      const path = pathOf({ apiVersion: object.apiVersion, plural, namespace: object.metadata.namespace });
      const url = urlBelow(server, path, { dryRun: "All" });
      const request = { url, headers: { "content-type": "application/json" }, body: stringifyJson(object) };
      const reply = await connection.write({ ...request, method: "POST" });
      return [expectSuccess(reply, authAdvice).headers.warning ?? []].flat();
    },
  };
}

async function trustOf({ entry, folder }: Located<ClusterEntry>): Promise<Tls> {
  if (entry["proxy-url"]) throw new Failure("unsupported", "proxy-url is not supported");
  const ca = await pemOf(entry, "certificate-authority", folder);
  const insecure = entry["insecure-skip-tls-verify"] ?? undefined;
  if (ca && insecure)
    throw invalidInput("insecure-skip-tls-verify and a certificate authority exclude each other");
  return { ca, insecure, serverName: entry["tls-server-name"] ?? undefined };
}

async function identityOf(
  { entry, folder }: Located<UserEntry>,
  cluster: ClusterEntry,
  trust: Tls,
): Promise<Identity> {
  const unsupported = UNSUPPORTED.find((field) => entry[field]);
  if (unsupported) {
    const advice = "use a token, a client certificate or an exec plugin";
    throw new Failure("unsupported", `${unsupported} is not supported; ${advice}`);
  }
  const certificate = await pemOf(entry, "client-certificate", folder);
  const key = await pemOf(entry, "client-key", folder);
  if (!certificate !== !key) throw invalidInput("a client certificate and its key go together");
  const token = (await tokenOf(entry, folder))?.trim();
  if (token || key || !entry.exec)
    return { token, ...(certificate && key && { client: { certificate, key } }) };
  return runExecPlugin(entry.exec, folder, {
    server: cluster.server,
    "tls-server-name": trust.serverName,
    "insecure-skip-tls-verify": trust.insecure,
    "certificate-authority-data": trust.ca && Buffer.from(trust.ca).toString("base64"),
    config: cluster.extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  });
}

/** `tokenFile` wins over `token`, since the file may have been rotated. */
async function tokenOf({ token, tokenFile }: UserEntry, folder: string): Promise<string | undefined> {
  if (!tokenFile) return token ?? undefined;
  return readNamed("tokenFile", resolve(folder, tokenFile)).catch((error) => token || Promise.reject(error));
}

async function pemOf<Field extends string>(
  entry: { readonly [Key in NoInfer<Field | `${Field}-data`>]?: string | null },
  field: Field,
  folder: string,
): Promise<string | undefined> {
  const [inline, path] = [entry[`${field}-data`], entry[field]];
  if (inline) return Buffer.from(inline, "base64").toString();
  return path ? readNamed(field, resolve(folder, path)) : undefined;
}

/** Errors do not quote the path: it could be a key that was pasted into the wrong field. */
function readNamed(field: string, path: string): Promise<string> {
  return readFile(path, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw invalidInput(`the file that ${field} names cannot be read (${code})`);
  });
}
