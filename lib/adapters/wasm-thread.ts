import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";

/** `exhausted`: the thread says that it is of no further use. `late`: it did not answer in time. */
export type ThreadFault = { readonly kind: "exhausted" } | { readonly kind: "late" };

/**
 * Sends one request at a time to a worker thread, since only ending the thread can stop wasm. The thread starts on
 * first use, posts one message when it is ready, and then answers each request.
 */
export function createWasmThread<Request, Answer extends { readonly kind: string }>(
  file: URL,
): (request: Request, milliseconds: number) => Promise<Answer | ThreadFault> {
  let kept: Worker | undefined;
  const inTurn = pLimit(1);

  async function run(request: Request, milliseconds: number) {
    const thread = kept ?? (await startThread(file));
    kept = undefined;
    const answer = await ask<Answer>(thread, request, milliseconds);
    if (answer.kind === "exhausted" || answer.kind === "late") void thread.terminate();
    else kept = thread;
    // An idle thread must not keep a command from ending.
    thread.unref();
    return answer;
  }

  return (request, milliseconds) => inTurn(run, request, milliseconds);
}

async function startThread(file: URL): Promise<Worker> {
  const thread = new Worker(file, { env: {}, execArgv: [] });
  // A crash is reported as a timeout. Without a listener, it would end the process.
  thread.on("error", () => {});
  await once(thread, "message");
  return thread;
}

function ask<Answer>(thread: Worker, request: unknown, milliseconds: number) {
  return new Promise<Answer | ThreadFault>((resolve) => {
    // If the main thread was blocked, the answer may already be queued. setImmediate lets it be read first.
    const timer = setTimeout(() => setImmediate(resolve, { kind: "late" }), milliseconds);
    thread.once("message", (answer: Answer) => {
      clearTimeout(timer);
      resolve(answer);
    });
    thread.postMessage(request);
  });
}
