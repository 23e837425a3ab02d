export type Deadline = {
  readonly signal: AbortSignal;
  /** Rejects once the time is up. */
  race<T>(work: Promise<T>): Promise<T>;
  cancel(): void;
};

export function startDeadline(milliseconds: number): Deadline {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new DOMException("the deadline passed", "TimeoutError"));
      controller.abort();
    }, milliseconds);
  });
  // The deadline may pass while nothing is racing it.
  expired.catch(() => {});
  return {
    signal: controller.signal,
    race: (work) => Promise.race([work, expired]),
    cancel: () => clearTimeout(timer),
  };
}
