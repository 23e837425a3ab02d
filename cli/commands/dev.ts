import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import type { ReportFormat } from "../output/report.ts";
import { startLocalStack, USER_SECRETS } from "../service/local-stack.ts";

type Options = { port: number; data: string; tlsCert?: string; tlsKey?: string; output: ReportFormat };

export async function dev(options: Options): Promise<void> {
  const given = Object.entries(USER_SECRETS).flatMap(([variable, id]) => {
    const value = process.env[variable];
    return value ? [[id, value] as const] : [];
  });
  const { port, data } = options;
  const emulator = await startLocalStack({
    port,
    data,
    tls: readTls(options),
    secrets: new Map(given),
    log: console.error,
  }).catch((error) => {
    throw error?.code === "EADDRINUSE"
      ? new Error(`port ${port} is in use; choose another with --port`)
      : error;
  });

  const { url } = emulator;
  const made = Object.entries(USER_SECRETS).filter(([variable]) => !process.env[variable]);
  const variables = [
    ["DRIFTGATE_URL", url],
    ...made.map(([variable, id]) => [variable, emulator.secret(id)]),
  ];
  console.log(
    options.output === "json"
      ? JSON.stringify({ url, data, environment: Object.fromEntries(variables) })
      : [
          `driftgate is listening on ${url}, with its data in ${data}`,
          ...variables.map(([variable, value]) => `export ${variable}=${value}`),
        ].join("\n"),
  );
  await new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  await emulator.stop();
}

function readTls({ tlsCert, tlsKey }: Options) {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new Error("--tls-cert and --tls-key go together");
  const tls = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
  try {
    createSecureContext(tls);
  } catch (cause) {
    throw new Error(`${tlsCert} and ${tlsKey} are not a PEM certificate and its key`, { cause });
  }
  return tls;
}
