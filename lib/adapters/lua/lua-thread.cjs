// The thread that runs Lua. It is JavaScript so that Node starts the same file from the sources and from a bundle.
const { parentPort } = require("node:worker_threads");
// Argo CD's Lua is 5.1 with `goto`. Lua 5.2 has `goto`, and is the last version whose numbers are all floats.
const instantiate = require("lua-wasm-bindings/dist/glue/glue-lua-5.2.4.js");

const MAX_MEMORY = 64 << 20;
const PAGE = 64 << 10;

// The module has no memory limit of its own. When its memory cannot grow, Lua raises an error.
let isOutOfMemory = false;
const { grow } = WebAssembly.Memory.prototype;
WebAssembly.Memory.prototype.grow = function (pages) {
  if (this.buffer.byteLength + pages * PAGE <= MAX_MEMORY) return grow.call(this, pages);
  isOutOfMemory = true;
  throw new RangeError("the memory limit is reached");
};
// Scripts do not get `os.execute`. As a second barrier, this thread loses the function that it calls.
require("node:child_process").spawnSync = undefined;

// The module sees a made-up environment and an empty file system in memory.
const lua = instantiate({ thisProgram: "lua", print() {}, printErr() {} });

// The module exports no `free`, so one buffer holds each program in turn.
let buffer = { address: 0, size: 0 };

function store(program) {
  const bytes = Buffer.from(`${program}\0`);
  if (bytes.length > buffer.size) buffer = { address: lua._malloc(bytes.length * 2), size: bytes.length * 2 };
  if (!buffer.address) throw new RangeError("the program does not fit");
  lua.HEAPU8.set(bytes, buffer.address);
  return buffer.address;
}

function textOnTop(state) {
  const start = lua._lua_tolstring(state, -1, 0);
  return start ? Buffer.from(lua.HEAPU8.subarray(start, lua.HEAPU8.indexOf(0, start))).toString() : "";
}

/** Runs a program that returns text, in a new Lua state. */
function run(program) {
  try {
    const state = lua._luaL_newstate();
    lua._luaL_openlibs(state);
    const failed = lua._luaL_loadstring(state, store(program)) || lua._lua_pcallk(state, 0, 1, 0, 0, 0);
    const output = textOnTop(state);
    lua._lua_close(state);
    return isOutOfMemory ? { kind: "exhausted" } : { kind: failed ? "refused" : "ran", output };
  } catch {
    // A trap or a stack overflow leaves the module in an unknown state.
    return { kind: "exhausted" };
  }
}

// The first run compiles much of the wasm, which must not count against a script.
run("return tostring(1)");
parentPort.on("message", (program) => parentPort.postMessage(run(program)));
parentPort.postMessage("ready");
