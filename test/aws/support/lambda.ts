import { once } from "node:events";
import { connect } from "node:net";
import { inject } from "vitest";
import { freePort, startProcess } from "../../support/processes.ts";
import { programs } from "../../support/programs.ts";
import { LONG_REVIEWS } from "../../support/review-timeout.ts";

const { emulator, client } = inject("awsTools");

async function accepts(port) {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  socket.destroy();
  return true;
}

/** One function as SAM's container runs it: Lambda's runtime interface emulator, the runtime client, and Node 24. */
export async function startLambda(name, { CodeUri, Handler, Environment }, platform) {
  const port = await freePort();
  let runtimePort = port;
  while (runtimePort === port) runtimePort = await freePort();
  const flags = [
    `--runtime-interface-emulator-address=127.0.0.1:${port}`,
    `--runtime-api-address=127.0.0.1:${runtimePort}`,
  ];
  // The template's timeout is not set: a slow machine must not fail a test.
  const env = {
    ...platform,
    ...LONG_REVIEWS,
    ...Environment.Variables,
    AWS_LAMBDA_FUNCTION_NAME: name,
    LAMBDA_TASK_ROOT: CodeUri,
  };
  const lambda = startProcess(emulator, [...flags, programs.node24, client, Handler], { cwd: CodeUri, env });
  await lambda.ready(() => accepts(port));

  return {
    output: lambda.output,
    // On SIGTERM it ends the runtime too.
    stop: () => lambda.stop("SIGTERM"),
    /** The handler's result, or `{errorType, errorMessage}`. Invocations must not overlap. */
    async invoke(event) {
      const response = await fetch(`http://127.0.0.1:${port}/2015-03-31/functions/function/invocations`, {
        method: "POST",
        headers: { connection: "close" },
        body: JSON.stringify(event),
      });
      const body = await response.text();
      if (!response.ok)
        throw new Error(`${name}: ${response.status} ${body}\n${lambda.output().slice(-3000)}`);
      return JSON.parse(body);
    },
  };
}
