// The few requests that the suite sends to its API server.

import { readFileSync } from "node:fs";
import { Agent, request } from "undici";
import type { JsonObject } from "../../../lib/base/json.ts";
import type { KubernetesAddress } from "../../support/kubernetes.ts";

export type LiveObject = JsonObject & {
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly uid: string;
    readonly creationTimestamp: string;
    readonly namespace?: string;
    readonly generateName?: string;
    readonly deletionTimestamp?: string;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly ownerReferences?: readonly { readonly uid: string }[];
  };
};

export type Cluster = ReturnType<typeof connect>;

type Groups = { groups: { preferredVersion: { groupVersion: string } }[] };
type Resources = { resources: { name: string; kind: string; verbs: string[] }[] };

export const argoPath = (plural: string, name = "") =>
  `/apis/argoproj.io/v1alpha1/namespaces/argocd/${plural}${name && `/${name}`}`;

export function connect({ url, tls }: KubernetesAddress) {
  const dispatcher = new Agent({ connect: { ca: readFileSync(tls.certificate) }, connections: 8 });

  /** Undefined if there is no such object. */
  async function send<Reply>(method: "GET" | "PATCH", path: string, patch?: unknown) {
    const { statusCode, body } = await request(url + path, {
      method,
      dispatcher,
      headers: {
        authorization: "Bearer admin",
        ...(method === "PATCH" && { "content-type": "application/merge-patch+json" }),
      },
      body: JSON.stringify(patch),
    });
    const text = await body.text();
    if (statusCode === 404) return undefined;
    if (statusCode >= 300) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text) as Reply;
  }

  const list = async <Item = LiveObject>(path: string) =>
    (await send<{ items: Item[] }>("GET", path))?.items ?? [];

  async function listGroup(prefix: string): Promise<LiveObject[]> {
    const { resources = [] } = (await send<Resources>("GET", prefix)) ?? {};
    const listable = resources.filter(({ kind, verbs }) => verbs.includes("watch") && kind !== "Event");
    const lists = listable.map(async ({ name, kind }) =>
      (await list(`${prefix}/${name}`)).map((item) => ({ ...item, kind })),
    );
    return (await Promise.all(lists)).flat();
  }

  return {
    list,
    patch: (path: string, patch: unknown) => send("PATCH", path, patch),
    /** Every object of every kind, so that one that no manifest names is seen too. */
    async everything(): Promise<LiveObject[]> {
      const { groups = [] } = (await send<Groups>("GET", "/apis")) ?? {};
      const prefixes = groups.map(({ preferredVersion }) => `/apis/${preferredVersion.groupVersion}`);
      return (await Promise.all(["/api/v1", ...prefixes].map(listGroup))).flat();
    },
    close: () => dispatcher.destroy(),
  };
}
