import type { Log } from "./ports.ts";

/** The same ports, with the run's id on every line that they log. */
export function forRun<Each extends { readonly log: Log }>(ports: Each, run: string): Each {
  const withRun =
    (level: keyof Log): Log["info"] =>
    (message, fields) =>
      ports.log[level](message, { run, ...fields });
  return { ...ports, log: { info: withRun("info"), warn: withRun("warn"), error: withRun("error") } };
}
