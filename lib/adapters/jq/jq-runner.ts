import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";

export type JqRun =
  | { readonly kind: "ran"; readonly output: string; readonly milliseconds: number }
  | { readonly kind: "refused"; readonly stderr: string }
  | { readonly kind: "exhausted" }
  | { readonly kind: "late" };

type JqRunner = (program: string, input: string, milliseconds: number) => Promise<JqRun>;

/**
 * Runs one program at a time in a worker thread, since only ending the thread can stop wasm. The thread
 * starts on first use.
 */
export function createJqRunner(): JqRunner {
  let kept: Worker | undefined;
  const inTurn = pLimit(1);

  const run: JqRunner = async (program, input, milliseconds) => {
    const thread = kept ?? (await startThread());
    kept = undefined;
    const result = await ask(thread, { program, input }, milliseconds);
    if (result.kind === "ran" || result.kind === "refused") kept = thread;
    else void thread.terminate();
    // An idle thread must not keep a command from ending.
    thread.unref();
    return result;
  };

  return (...request) => inTurn(run, ...request);
}

async function startThread(): Promise<Worker> {
  // The build puts this file beside the bundle.
  const thread = new Worker(new URL("./jq-thread.cjs", import.meta.url), { env: {}, execArgv: [] });
  // A crash is reported as a timeout. Without a listener, it would end the process.
  thread.on("error", () => {});
  await once(thread, "message");
  return thread;
}

function ask(thread: Worker, request: { program: string; input: string }, milliseconds: number) {
  return new Promise<JqRun>((resolve) => {
    // If the main thread was blocked, the answer may already be queued. setImmediate lets it be read first.
    const timer = setTimeout(() => setImmediate(resolve, { kind: "late" }), milliseconds);
    thread.once("message", (result: JqRun) => {
      clearTimeout(timer);
      resolve(result);
    });
    thread.postMessage(request);
  });
}
