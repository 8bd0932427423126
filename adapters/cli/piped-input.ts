import { addAbortSignal } from "node:stream";
import { text as readAll } from "node:stream/consumers";
import type { Clock } from "../../ports/clock.ts";
import { warn } from "./console.ts";

const SAY_AFTER_MS = 2000;

/** All of standard input, unless that is a terminal. Undefined when it has not ended by `deadline`, in epoch ms. */
export async function pipedInput(clock: Clock, deadline: number): Promise<string | undefined> {
  if (process.stdin.isTTY) return "";
  const over = new AbortController();

  async function keepTime(): Promise<void> {
    await clock.sleepUntil(Math.min(deadline, clock.now() + SAY_AFTER_MS), over.signal);
    if (over.signal.aborted) return;
    warn("Waiting for standard input to end. If you mean to send nothing on it, add < /dev/null to the command.");
    await clock.sleepUntil(deadline, over.signal);
    over.abort();
  }

  void keepTime();
  try {
    return await readAll(addAbortSignal(over.signal, process.stdin));
  } catch (error) {
    if (over.signal.aborted) return undefined;
    throw error;
  } finally {
    over.abort();
  }
}
