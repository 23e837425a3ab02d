import { onTestFinished, vi } from "vitest";

const A_DAY = 86_400_000;

/**
 * Holds back the next `setTimeout` of exactly `milliseconds`, so that the test decides when that limit passes, and
 * not the machine's speed. Other timers run as usual. The result waits until the timer is set, and then fires it.
 */
export function holdTimer(milliseconds) {
  const real = globalThis.setTimeout;
  const held = new Promise((resolve) => {
    const spy = vi.spyOn(globalThis, "setTimeout").mockImplementation((action, delay, ...args) => {
      if (delay !== milliseconds) return real(action, delay, ...args);
      spy.mockRestore();
      resolve(() => action(...args));
      return real(() => {}, A_DAY).unref();
    });
    onTestFinished(() => spy.mockRestore());
  });
  return async () => (await held)();
}
