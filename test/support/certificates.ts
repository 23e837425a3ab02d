import { createServer } from "node:https";
import { onTestFinished } from "vitest";
import { close, listen } from "../../infra/emulator/listen.ts";
import { selfSigned } from "./self-signed.ts";

export { selfSigned };

/** An HTTPS server on loopback, for the length of one test. With `clientCa` it asks for a certificate. */
export async function serveTls(listener, { host, clientCa } = {}) {
  const { certificate, key } = selfSigned("a test server", { host });
  const server = createServer({ cert: certificate, key, ca: clientCa, requestCert: !!clientCa }, listener);
  const url = `https://127.0.0.1:${await listen(server, 0)}`;
  onTestFinished(() => close(server));
  return { url, certificate };
}
