// The thread that runs jq. It is JavaScript so that Node starts the same file from the sources and from a bundle.
const { parentPort } = require("node:worker_threads");
const instantiate = require("jq-wasm/dist/build/jq.js");

// jq-wasm leaves each run's arguments on its 256 KB stack, and its heap never shrinks.
const MAX_LEFT_ON_STACK = 32_768;
const MAX_KEPT_HEAP = 64 << 20;

// jq-wasm consumes its input bytewise with slice(), which copies the rest of a Uint8Array, but not of a Buffer.
globalThis.TextEncoder = class {
  encode = (text) => Buffer.from(text);
};
// jq-wasm prints why it aborted, which does not belong in the function's log.
console.error = () => {};

let jq;
let leftOnStack = 0;

async function renew() {
  // jq sees a made-up environment and an empty file system in memory. Only this name would come from outside.
  jq = await instantiate({ thisProgram: "jq" });
  leftOnStack = 0;
}

async function run({ program, input }) {
  if (leftOnStack > MAX_LEFT_ON_STACK || jq.HEAPU8.length > MAX_KEPT_HEAP) await renew();
  leftOnStack += Buffer.byteLength(program) + 256;
  const start = performance.now();
  try {
    const output = await jq.raw(input, program, ["--compact-output", "--unbuffered"]);
    return { kind: "ran", output, milliseconds: performance.now() - start };
  } catch (error) {
    // A trap or an overflow has a type of its own. A plain Error is the stderr of a run that printed nothing.
    return error.constructor === Error ? { kind: "refused", stderr: error.message } : { kind: "exhausted" };
  }
}

renew()
  // The first run compiles most of the wasm, which must not count against an expression.
  .then(() => run({ program: "path(.[])", input: "[0]" }))
  .then(() => {
    parentPort.on("message", async (request) => parentPort.postMessage(await run(request)));
    parentPort.postMessage("ready");
  });
