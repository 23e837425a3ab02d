import { Agent, type Dispatcher } from "undici";
import { remember } from "../../base/concurrency.ts";

// The only module that imports undici. The client loads it on the first request.

export type Tls = {
  /** PEM certificates to trust in place of the usual authorities. */
  readonly ca?: string;
  readonly insecure?: boolean;
  /** The name to expect in the server's certificate, if it is not the URL's host. */
  readonly serverName?: string;
  readonly client?: { readonly certificate: string; readonly key: string };
};

const agents = new Map<string, Dispatcher>();

/**
 * Decides how every connection is made. Requests share connections only if their TLS settings are equal, so none
 * inherits another's client certificate or trust. Without `keepAlive`, each request gets a new connection.
 */
export function dispatcherFor(tls: Tls, { keepAlive }: { keepAlive: boolean }): Dispatcher {
  const connect = {
    rejectUnauthorized: !tls.insecure,
    ...(tls.ca && { ca: tls.ca }),
    ...(tls.serverName && { servername: tls.serverName }),
    ...(tls.client && { cert: tls.client.certificate, key: tls.client.key }),
  };
  const options = { connect, pipelining: keepAlive ? 1 : 0 };
  return remember(agents, JSON.stringify(options), () => new Agent(options));
}
