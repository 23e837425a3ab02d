import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { serveGit } from "../../cli/commands/demo/git-server.ts";
import { close, listen } from "../../infra/emulator/listen.ts";
import { createCheckout } from "./checkout.ts";

export { createCheckout };

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "driftgate-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** An HTTP server on loopback, for the length of one test. */
export async function serve(listener) {
  const server = createServer(listener);
  const url = `http://127.0.0.1:${await listen(server, 0)}`;
  onTestFinished(() => close(server));
  return { url, stop: () => close(server) };
}

/** Real Git over HTTP, serving checkouts in place. Set `intercept` to answer or change a request first. */
export async function startForge() {
  const root = temporaryFolder();
  const forge = { requests: [], intercept: undefined };
  const server = await serve(async (request, response) => {
    forge.requests.push({ method: request.method, url: request.url, headers: request.headers });
    await forge.intercept?.(request, response);
    if (!response.writableEnded && !response.destroyed) await serveGit(root, request, response);
  });
  return Object.assign(forge, server, {
    async repository(
      name = "deploy",
      config = { "uploadpack.allowFilter": true, "uploadpack.allowAnySHA1InWant": true },
    ) {
      const checkout = await createCheckout(join(root, `${name}.git`));
      for (const [key, value] of Object.entries(config)) await checkout.git("config", key, `${value}`);
      return { ...checkout, url: `${server.url}/${name}.git` };
    },
  });
}
