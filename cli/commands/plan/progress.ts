// A quick plan needs none.
const FIRST_AFTER_MILLISECONDS = 1000;
const EVERY_MILLISECONDS = 100;

/** One line on stderr that is rewritten. A stderr that is no terminal, such as a CI job's log, gets none. */
export function startProgress(stream: Pick<NodeJS.WriteStream, "isTTY" | "write"> = process.stderr) {
  let due = Date.now() + FIRST_AFTER_MILLISECONDS;
  const rewrite = (line: string) => {
    if (stream.isTTY) stream.write(`\r\u001b[K${line}`);
  };
  return {
    report(stage: string, done: number, total: number): void {
      if (Date.now() < due) return;
      due = Date.now() + EVERY_MILLISECONDS;
      rewrite(`driftgate: ${stage}: ${done} of ${total}`);
    },
    end: () => rewrite(""),
  };
}
