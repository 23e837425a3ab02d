import { randomUUID } from "node:crypto";
import type { Emulator } from "../../../infra/emulator/emulator.ts";
import {
  at,
  isObject,
  type Json,
  type JsonObject,
  listAt,
  stringifyJson,
  textAt,
} from "../../../lib/base/json.ts";
import type { Verdict } from "../../../lib/guard/review.ts";
import { USER_SECRETS } from "../../service/local-stack.ts";
import { deliveryHeaders, serviceClient } from "../../service/service-client.ts";

export type DemoClient = ReturnType<typeof demoClient>;

/** Plays the operator, the forge and the API server, over HTTP like the real ones. */
export function demoClient({ url, secret }: Pick<Emulator, "url" | "secret">) {
  const { call, ended } = serviceClient(url, secret(USER_SECRETS.DRIFTGATE_API_TOKEN));
  async function succeeded(reply: Promise<Json>): Promise<void> {
    const { state, message, applications = [], applicationSets = [] } = await ended(reply);
    const failed = [...applicationSets, ...applications].find(({ outcome }) => outcome === "failed");
    if (state === "failed" || failed) throw new Error(`the run failed: ${failed?.message ?? message}`);
  }

  return {
    register: (resources: string) => succeeded(call("/api/resources", resources)),

    /** The Applications that a set has generated, each with its status. */
    async applicationsOf(set: string): Promise<JsonObject[]> {
      const generated = listAt(await call(`/api/applicationsets/${set}`), "status", "resources");
      const read = generated.map((each) => call(`/api/applications/${textAt(each, "name")}`));
      return (await Promise.all(read)).filter(isObject);
    },

    deliverPush(repository: string) {
      const body = JSON.stringify({ ref: "refs/heads/main", repository: { html_url: repository } });
      const headers = deliveryHeaders("push", body, secret(USER_SECRETS.DRIFTGATE_WEBHOOK_SECRET));
      return succeeded(call("/git", body, headers));
    },

    /** The guard's answer to a change of a Deployment. */
    async reviewUpdate(oldObject: Json, object: Json): Promise<Verdict> {
      const token = textAt(await call("/api/clusters/in-cluster/tokens", ""), "token");
      const request = {
        uid: randomUUID(),
        operation: "UPDATE",
        kind: { group: "apps", version: "v1", kind: "Deployment" },
        resource: { group: "apps", version: "v1", resource: "deployments" },
        namespace: textAt(oldObject, "metadata", "namespace"),
        name: textAt(oldObject, "metadata", "name"),
        userInfo: { username: "developer" },
        oldObject,
        object,
      };
      const body = stringifyJson({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request });
      const reply = await call(`/admission/in-cluster/${token}/validate`, body, {
        "content-type": "application/json",
      });
      const response = at(reply, "response");
      return at(response, "allowed")
        ? { allowed: true, warnings: listAt(response, "warnings").map(String) }
        : { allowed: false, message: textAt(response, "status", "message") ?? "" };
    },
  };
}
