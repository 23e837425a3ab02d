import { inspect } from "node:util";
import { expect } from "vitest";
import { createRemoteInputs } from "../../lib/adapters/remote-inputs.ts";
import { Failure, invalidInput } from "../../lib/base/failure.ts";

export const CANARY = "canary-7d1e9f";
export const TOKEN_REF = { secretName: "forge", key: "token" };

export const cluster = (name, server, config?) => ({
  name,
  server,
  project: "",
  labels: {},
  annotations: {},
  appliers: [],
  config,
});

/** A clock that only sleeping moves. */
export function fakeClock() {
  let now = Date.UTC(2026, 0, 1);
  const sleeps = [];
  return {
    sleeps,
    now: () => now,
    async sleep(milliseconds) {
      sleeps.push(milliseconds);
      now += milliseconds;
    },
  };
}

/** A generator's context on the real adapters, which it lets reach loopback only. */
export function contextWith({
  goTemplate = true,
  secrets = { forge: { token: CANARY } },
  configMaps = {},
  clusters = [],
  clock = fakeClock(),
  ...overrides
} = {}) {
  const inputs = {
    ...createRemoteInputs(clock),
    clusters,
    configMap: (name) => configMaps[name],
    checkHost(url) {
      if (new URL(url).hostname !== "127.0.0.1") throw invalidInput(`${url} is not allowed`);
    },
    async secret(name, key) {
      if (secrets[name]?.[key] === undefined) throw invalidInput(`no Secret ${name} has the key ${key}`);
      return secrets[name][key];
    },
    clusterConfig: async ({ config }) => (typeof config === "object" ? JSON.stringify(config) : config),
    ...overrides,
  };
  return { setName: "previews", namespace: "argocd", goTemplate, inputs };
}

/** The Failure that `work` ends in, as `kind: message`. Nothing that a logger could print of it holds the canary. */
export async function failureOf(work) {
  const error = await (async () => (typeof work === "function" ? work() : work))().then(
    (result) => new Error(`expected a Failure, got ${inspect(result)}`),
    (thrown) => thrown,
  );
  if (!(error instanceof Failure)) throw error;
  expect(inspect(error, { depth: null, showHidden: true })).not.toContain(CANARY);
  return `${error.kind}: ${error.message}`;
}
