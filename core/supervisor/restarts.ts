import type { Exit } from "../../ports/process-runner.ts";
import { count } from "../text/wording.ts";

const MOST_RESTARTS_WITHOUT_PROGRESS = 3;

/** Signals that somebody sends to stop a program, by the exit code with which a handler or a wrapper reports each. */
const STOP_SIGNALS = new Map([
  [129, "SIGHUP"],
  [130, "SIGINT"],
  [131, "SIGQUIT"],
  [141, "SIGPIPE"],
  [143, "SIGTERM"],
]);
/** How a wrapper script reports a child's SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGKILL and SIGSEGV. */
const CRASH_CODES = [132, 133, 134, 135, 137, 139];

/** The signal with which somebody stopped the process, if that is how it ended. */
export function stopSignalOf(exit: Exit): string | undefined {
  if (exit.kind === "exited") return STOP_SIGNALS.get(exit.code);
  return exit.kind === "killed" && [...STOP_SIGNALS.values()].includes(exit.signal) ? exit.signal : undefined;
}

/** Whether the process had no say in its end. */
export function wasKilled(exit: Exit): boolean {
  return exit.kind === "exited" ? CRASH_CODES.includes(exit.code) : exit.kind === "killed" && !stopSignalOf(exit);
}

export interface Restarts {
  total: number;
  /** In a row, since the last progress. */
  fruitless: number;
}

/** The count with one more restart in it, or else why there may be none. */
export function oneMoreRestart(
  restarts: Restarts,
  madeProgress: boolean,
  most: number,
): Restarts | { refusal: string } {
  const fruitless = madeProgress ? 0 : restarts.fruitless;
  if (fruitless >= MOST_RESTARTS_WITHOUT_PROGRESS) return { refusal: `${fruitless} restarts made no progress` };
  if (restarts.total >= most) return { refusal: `the limit of ${count(most, "restart")} is reached (--max-restarts)` };
  return { total: restarts.total + 1, fruitless: fruitless + 1 };
}
