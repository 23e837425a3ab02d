import { execFile, spawn } from "node:child_process";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { devNull } from "node:os";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { close, listen } from "../../../infra/emulator/listen.ts";

/** Git without the user's own configuration, hooks, proxies or identity. */
export const GIT_ENVIRONMENT = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_TERMINAL_PROMPT: "0",
  ...Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, "driftgate"],
      [`GIT_${role}_EMAIL`, "driftgate@example.test"],
    ]),
  ),
};

export async function git(cwd: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)("git", args, { cwd, env: GIT_ENVIRONMENT }).catch((error) => {
    throw error?.code === "ENOENT" ? new Error("git is not on PATH; install it first") : error;
  });
  return stdout.trim();
}

/** Answers a request with Git's own HTTP backend, for the bare repositories in `root`. */
export async function serveGit(
  root: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const url = new URL(request.url ?? "/", "http://127.0.0.1");
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENVIRONMENT,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "anybody",
      REQUEST_METHOD: request.method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
    },
  });
  // The backend may refuse a request without reading it.
  request.pipe(backend.stdin).on("error", () => {});
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const head = output.toString("latin1", 0, end);
  const contentType = /^Content-Type: (.*)$/im.exec(head)?.[1] ?? "text/plain";
  response.writeHead(Number(/^Status: (\d+)/im.exec(head)?.[1] ?? 200), { "content-type": contentType });
  response.end(output.subarray(end + 4));
}

export async function startGitServer(root: string) {
  const server = createServer((request, response) => serveGit(root, request, response));
  return { url: `http://127.0.0.1:${await listen(server, 0)}`, stop: () => close(server) };
}
