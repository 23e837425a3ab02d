// Asks a real API server and driftgate about the same writes, and describes both answers alike.

import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { json } from "node:stream/consumers";
import pLimit from "p-limit";
import { expect, vi } from "vitest";
import { createCatalog, groupKind } from "../../../lib/kube/catalog.ts";
import { assessed } from "../checks.ts";
import { configMap } from "../fixtures.ts";
import { binding, policy } from "./objects.ts";

const SERVER_SIDE = { syncPolicy: { automated: { prune: true }, syncOptions: ["ServerSideApply=true"] } };
const PATIENCE = { timeout: 120_000, interval: 200 };

/** The server's own words are kept for a missing key. For any other error, only the fact counts. */
const comparable = (message) =>
  message.replace(/\s+/g, " ").replace(/(resulted in error)(?!.*no such key).*/, "$1");

/** `shared` are the Namespaces, CRDs and parameters that both Git and the server hold. */
export async function openAdmission(kube, shared) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(kube.tls.certificate) });
  const kindOf = createCatalog(shared);
  const limit = pLimit(4);
  let count = 0;

  function send(method, manifest, { user, isDry } = {}) {
    const { apiVersion, metadata } = manifest;
    const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
    const path = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${kindOf(manifest).plural}/${metadata.name}`;
    const query = `${method === "PATCH" ? "fieldManager=test" : ""}${isDry ? "&dryRun=All" : ""}`;
    const headers = {
      authorization: "Bearer admin",
      "content-type": "application/apply-patch+yaml",
      ...(user && { "impersonate-user": user, "impersonate-group": "system:masters" }),
    };
    return new Promise((resolve, reject) => {
      request(`${kube.url}${path}?${query}`, { method, agent, headers }, (reply) => {
        const warnings = reply.headersDistinct.warning ?? [];
        json(reply).then((body) => resolve({ status: reply.statusCode, body, warnings }), reject);
      })
        .on("error", reject)
        .end(method === "PATCH" ? JSON.stringify(manifest) : undefined);
    });
  }

  const store = (manifest) =>
    vi.waitFor(async () => expect((await send("PATCH", manifest)).body.message).toBeUndefined(), PATIENCE);

  /** As Argo CD sends it for the application `shop`. */
  function tracked(manifest) {
    const { name, namespace = "shop", annotations } = manifest.metadata;
    const id = { "argocd.argoproj.io/tracking-id": `shop:${groupKind(manifest)}:${namespace}/${name}` };
    return { ...manifest, metadata: { ...manifest.metadata, annotations: { ...annotations, ...id } } };
  }

  /** All policies are in force at once, so each applies only to the user of its own name. Gives the server's refusal. */
  async function install(name, written) {
    const own = { name: "own", expression: `request.userInfo.username == '${name}'` };
    const matchConditions = [own, ...(written.policy.spec.matchConditions ?? [])];
    const spec = { ...written.policy.spec, matchConditions };
    const { status, body } = await send("PATCH", { ...written.policy, metadata: { name }, spec });
    if (status >= 300) return body.message;
    await store(binding({ ...written.binding?.spec, policyName: name }, name));
  }

  /** The server reads its policies in the background, so this waits for one more to take effect. */
  async function untilInForce() {
    const user = `last-${count++}`;
    await install(user, { policy: policy("configmaps", "false") });
    const probe = configMap("probe", {}, { namespace: "default" });
    await expect
      .poll(async () => (await send("PATCH", probe, { user, isDry: true })).status, PATIENCE)
      .toBe(422);
  }

  async function theirs(user, { old, next }) {
    const options = { user, isDry: true };
    const ask = () => (next ? send("PATCH", tracked(next), options) : send("DELETE", old, options));
    let answer = await ask();
    // Parameters are read in the background too.
    while (/not yet synced/.test(answer.body.message ?? "")) answer = await ask();
    const { status, body, warnings } = answer;
    const denial = status >= 400 && /denied request: (.*)/s.exec(body.message)?.[1];
    if (denial) return { verdict: "error", messages: [comparable(denial)] };
    if (status >= 400) return { verdict: "invalid", messages: [body.message] };
    const messages = warnings
      .map((header) => Buffer.from(header, "latin1").toString().replace(/\\(.)/g, "$1"))
      .flatMap((text) => /Validation failed .*? with binding '.*?': (.*)"$/.exec(text)?.[1] ?? []);
    return { verdict: messages.length > 0 ? "warning" : "pass", messages: messages.map(comparable) };
  }

  async function ours(written, { old, next }) {
    const platform = [...shared, written.policy, written.binding ?? binding()];
    // An application that loses its last object is not pruned.
    const anchor = configMap("anchor", {}, { namespace: "shop" });
    const sides = [old, next].map((manifest) => ({ platform, shop: [anchor, manifest ?? []].flat() }));
    const { findings } = await assessed(...sides, { spec: SERVER_SIDE });
    const breach = findings.find(
      ({ code, message }) => code === "admission-policy" && !message.startsWith("syncs"),
    );
    const doubt = findings.find(({ code }) => code === "not-evaluated");
    const message = (breach ?? doubt)?.message ?? "";
    return {
      verdict: breach?.severity ?? (doubt ? "unknown" : "pass"),
      message: message.replace(/\s+/g, " "),
    };
  }

  for (const manifest of shared) await store(manifest);
  return {
    send,
    tracked,
    store,
    close: () => agent.destroy(),
    /**
     * Each case is `{policy, binding, writes: [{old, next}]}`. Gives a result for each write, whose `verdict` is the
     * server's, or `unknown` if driftgate cannot tell, or `invalid` if the server takes no such policy or object.
     */
    async compare(cases) {
      const olds = cases.flatMap(({ writes }) => writes.flatMap(({ old }) => old ?? []));
      for (const old of new Set(olds)) await store(tracked(old));
      const installed = await limit.map(cases, async (each) => {
        const user = `case-${count++}`;
        return { ...each, user, refusal: await install(user, each) };
      });
      await untilInForce();
      const trials = installed.flatMap((each) => each.writes.map((write) => ({ ...each, write })));
      return limit.map(trials, async ({ name, user, refusal, write, ...written }) => {
        const server = refusal ? { verdict: "invalid", messages: [refusal] } : await theirs(user, write);
        if (server.verdict === "invalid") return { name, write, verdict: "invalid", agrees: true, server };
        const own = await ours(written, write);
        if (own.verdict === "unknown") return { name, write, verdict: "unknown", agrees: true, server, own };
        // A long expression is quoted only in part.
        const isQuoted = (message) =>
          own.message.includes(own.message.includes("...") ? message.slice(0, 100) : message);
        const agrees = own.verdict === server.verdict && server.messages.every(isQuoted);
        return { name, write, verdict: server.verdict, agrees, server, own };
      });
    },
  };
}
