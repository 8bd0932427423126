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

/** Why there may be no further restart, if there may not. */
export function whyNoRestart({ total, fruitless }: Restarts, most: number): string | undefined {
  if (fruitless >= MOST_RESTARTS_WITHOUT_PROGRESS) return `${fruitless} restarts made no progress`;
  return total >= most ? `the limit of ${count(most, "restart")} is reached (--max-restarts)` : undefined;
}

/** How a run that a signal has ended is described. */
export function reasonForSignal(signal: string): string {
  return signal === "SIGHUP" ? "the terminal hung up (SIGHUP)" : `it was told to end (${signal})`;
}
