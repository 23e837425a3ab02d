import { createHmac } from "node:crypto";
import { sameSecret } from "../../../base/digest.ts";
import type { LinkPorts } from "../../ports/forge.ts";
import type { Ports } from "../../ports/ports.ts";

// A session is its expiry and a signature, so nothing is stored. It opens the web page, and never the API.

export type SessionPorts = LinkPorts & Pick<Ports, "clock"> & { apiToken(): Promise<string> };

export const SESSION_SECONDS = 12 * 3600;

/** Undefined unless `token` is the API token. */
export async function openSession(ports: SessionPorts, token: string): Promise<string | undefined> {
  if (!sameSecret(token, await ports.apiToken())) return undefined;
  return sessionUntil(ports, Math.floor(ports.clock.now() / 1000) + SESSION_SECONDS);
}

export async function isOpenSession(ports: SessionPorts, session: string): Promise<boolean> {
  const expires = Number.parseInt(session, 10);
  return expires * 1000 > ports.clock.now() && sameSecret(session, await sessionUntil(ports, expires));
}

/** The token is signed, so a new one ends every session. It is not the key, so a session cannot test guesses at it. */
async function sessionUntil({ linkKey, apiToken }: SessionPorts, expires: number): Promise<string> {
  const [key, token] = await Promise.all([linkKey(), apiToken()]);
  const signature = createHmac("sha256", key)
    .update(JSON.stringify(["session", token, expires]))
    .digest("hex");
  return `${expires}.${signature}`;
}
