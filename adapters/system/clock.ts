import type { Clock } from "../../ports/clock.ts";

/** Timers stand still while a machine sleeps, so a long wait looks at the wall clock this often. */
const LONGEST_TIMER_MS = 1000;

export const systemClock: Clock = {
  now: () => Date.now(),

  sleepUntil: (time, signal) =>
    new Promise((resolve) => {
      let timer: NodeJS.Timeout | undefined;
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const check = (): void => {
        const left = time - Date.now();
        if (left <= 0 || signal?.aborted) wake();
        else timer = setTimeout(check, Math.min(left, LONGEST_TIMER_MS));
      };
      signal?.addEventListener("abort", wake);
      check();
    }),
};
