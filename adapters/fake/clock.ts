import type { Clock } from "../../ports/clock.ts";

export interface ManualClock extends Clock {
  /** Moves time on, waking each sleeper at its own time and letting it run before the next. */
  advance(ms: number): Promise<void>;
  /** Moves time on for as long as `work` is waiting for it, and returns its result. */
  runUntil<T>(work: Promise<T>): Promise<T>;
  /** How many sleeps have not ended. */
  sleepers(): number;
}

/** A clock that moves only when told to. */
export function manualClock(start = Date.UTC(2030, 0, 1)): ManualClock {
  let now = start;
  const sleeping = new Set<{ time: number; wake: () => void }>();
  const letOthersRun = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

  function wakeNext(notAfter: number): boolean {
    const [next] = [...sleeping].sort((a, b) => a.time - b.time);
    if (!next || next.time > notAfter) return false;
    now = Math.max(now, next.time);
    next.wake();
    return true;
  }

  return {
    now: () => now,
    sleepers: () => sleeping.size,

    sleepUntil: (time, signal) =>
      new Promise((resolve) => {
        if (time <= now || signal?.aborted) return resolve();
        const wake = (): void => {
          sleeping.delete(sleeper);
          signal?.removeEventListener("abort", wake);
          resolve();
        };
        const sleeper = { time, wake };
        sleeping.add(sleeper);
        signal?.addEventListener("abort", wake);
      }),

    async advance(ms) {
      const end = now + ms;
      do await letOthersRun();
      while (wakeNext(end));
      now = end;
    },

    async runUntil(work) {
      const ended = work.then(
        () => true,
        () => true,
      );
      while (!(await Promise.race([ended, letOthersRun()]))) wakeNext(Number.MAX_SAFE_INTEGER);
      return work;
    },
  };
}
