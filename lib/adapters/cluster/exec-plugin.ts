import { spawn } from "node:child_process";
import { resolve, sep } from "node:path";
import * as z from "zod";
import { Failure, within } from "../../base/failure.ts";
import { stringifyJson } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { Tls } from "../http/dispatcher.ts";
import type { ExecConfig } from "./kubeconfig-files.ts";

export type Identity = { readonly token?: string; readonly client?: Tls["client"] };

// Long enough to sign in through a browser.
const MINUTES = 5;
const MAX_OUTPUT_BYTES = 1 << 20;

const credentialShape = (apiVersion: string) =>
  z.object({
    apiVersion: z.literal(apiVersion),
    kind: z.literal("ExecCredential"),
    status: z
      .object({
        token: z.string().nullish(),
        clientCertificateData: z.string().nullish(),
        clientKeyData: z.string().nullish(),
      })
      .refine(
        (status) => !status.clientCertificateData === !status.clientKeyData,
        "needs both certificate and key",
      )
      .refine((status) => status.token || status.clientKeyData, "needs a token or a client certificate"),
  });

/**
 * Runs a kubeconfig's credential plugin. Errors never quote its output. `cluster` is passed on if it sets
 * `provideClusterInfo`.
 */
export async function runExecPlugin(exec: ExecConfig, folder: string, cluster: object): Promise<Identity> {
  const { apiVersion, command, interactiveMode, provideClusterInfo } = exec;
  const failure = (cause: string) => {
    const hint = exec.installHint?.trim();
    return new Failure("unavailable", `exec plugin ${command} ${cause}${hint ? `\n${hint}` : ""}`);
  };
  const interactive = interactiveMode !== "Never" && process.stdin.isTTY === true;
  if (interactiveMode === "Always" && !interactive) throw failure("needs a terminal");
  const info = {
    apiVersion,
    kind: "ExecCredential",
    spec: { interactive, ...(provideClusterInfo && { cluster }) },
  };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: stringifyJson(info),
  };
  const program = command.includes("/") || command.includes(sep) ? resolve(folder, command) : command;
  const result = await outputOf(program, exec.args ?? [], { env, interactive }).catch(
    ({ code }: NodeJS.ErrnoException) => ({
      fault: code === "ENOENT" ? "was not found" : `cannot be run (${code})`,
    }),
  );
  if ("fault" in result) throw failure(result.fault);

  let printed: unknown;
  try {
    printed = JSON.parse(result.output);
  } catch {
    throw failure("printed no JSON");
  }
  const { status } = within(`exec plugin ${command}`, () => validate(credentialShape(apiVersion), printed));
  const { token, clientCertificateData: certificate, clientKeyData: key } = status;
  return { ...(token && { token }), ...(certificate && key && { client: { certificate, key } }) };
}

function outputOf(
  program: string,
  args: readonly string[],
  { env, interactive }: { env: NodeJS.ProcessEnv; interactive: boolean },
): Promise<{ output: string } | { fault: string }> {
  return new Promise((settle, reject) => {
    // Inherit stderr: that is where a plugin tells the user how to sign in.
    const child = spawn(program, args, {
      env,
      stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    });
    const stop = (fault: string) => {
      child.kill("SIGKILL");
      child.stdout.destroy();
      settle({ fault });
    };
    const timer = setTimeout(stop, MINUTES * 60_000, `gave no answer within ${MINUTES} minutes`).unref();
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      output += chunk;
      if (output.length > MAX_OUTPUT_BYTES) stop("printed too much");
    });
    child.on("error", reject).on("close", (code, signal) => {
      clearTimeout(timer);
      settle(code === 0 ? { output } : { fault: `failed with ${signal ?? `exit code ${code}`}` });
    });
  });
}
