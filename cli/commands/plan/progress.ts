// A quick plan needs none.
const FIRST_AFTER_MILLISECONDS = 1000;

/** On stderr: one line that is rewritten on a terminal, and a line now and then in a log. */
export function startProgress() {
  const { isTTY } = process.stderr;
  let due = Date.now() + FIRST_AFTER_MILLISECONDS;
  const clear = () => isTTY && process.stderr.write("\r\u001b[K");
  return {
    report(stage: string, done: number, total: number): void {
      if (Date.now() < due) return;
      due = Date.now() + (isTTY ? 100 : 5000);
      clear();
      process.stderr.write(`driftgate: ${stage}: ${done} of ${total}${isTTY ? "" : "\n"}`);
    },
    end: clear,
  };
}
